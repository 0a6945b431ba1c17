import { SearchX } from 'lucide-react';
import { Fragment, type ReactNode, useState } from 'react';
import { useParams, useSearchParams } from 'react-router';
import { Empty, Loaded, Page } from '../kit';
import { type Kind, sectionOf } from './kinds';
import { namesOf } from './library';

interface EditorRouteProps<K extends Kind, Lists> {
  kind: K;
  /** The definitions of this kind, and any others that the editor needs. */
  library: { data: Lists | undefined; error: unknown; refetch: () => unknown };
  children: (name: string, library: Lists) => ReactNode;
}

/** With `?new`, the name need not have been saved yet. */
export function EditorRoute<K extends Kind, Lists extends Record<`${K}s`, { name: string }[]>>({
  kind,
  library,
  children,
}: EditorRouteProps<K, Lists>): ReactNode {
  const name = useParams().name!;
  const [search] = useSearchParams();

  // An editor stays open when somebody else deletes its definition, so that its edits can still be saved.
  const [opened, setOpened] = useState<string>();
  if (library.data) {
    const isKnown = opened === name || search.has('new') || namesOf(library.data[`${kind}s`]).includes(name);
    if (isKnown && opened !== name) setOpened(name);
    if (isKnown) return <Fragment key={name}>{children(name, library.data)}</Fragment>;
  }
  return (
    <Page title={name} parent={sectionOf(kind)}>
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
