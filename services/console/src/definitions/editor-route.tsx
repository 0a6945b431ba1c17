import { SearchX } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { useParams, useSearchParams } from 'react-router';
import { Empty, Loaded, Page, sentenceOf } from '../kit';
import type { Kind } from './kinds';
import { type Library, namesOf, useLibrary } from './library';

interface EditorRouteProps {
  kind: Kind;
  children: (name: string, library: Library) => ReactNode;
}

/** With `?new`, the name need not have been saved yet. */
export function EditorRoute({ kind, children }: EditorRouteProps): ReactNode {
  const name = useParams().name!;
  const [search] = useSearchParams();
  const library = useLibrary();
  // An editor stays open when somebody else deletes its definition, so that its edits can still be saved.
  const [opened, setOpened] = useState<string>();
  if (library.data) {
    const isKnown = opened === name || search.has('new') || namesOf(library.data[`${kind}s`]).includes(name);
    if (isKnown && opened !== name) setOpened(name);
    if (isKnown) return <Fragment key={name}>{children(name, library.data)}</Fragment>;
  }
  return (
    <Page title={name} parent={{ to: `/${kind}s`, label: sentenceOf(`${kind}s`) }}>
      <Loaded query={library}>
        {() => (
          <Empty icon={SearchX} title="Not found">
            No {kind} has this name. It may have been deleted.
          </Empty>
        )}
      </Loaded>
    </Page>
  );
}
