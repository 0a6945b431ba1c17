import type { ReactNode } from 'react';
import { useAll } from '../../../api';
import { type Versioned, pageOf, sectionOf } from '../../../definitions/kinds';
import { NameSelect } from '../../../definitions/name-select';
import { ButtonLink, ErrorNotice } from '../../../kit';
import type { Callee } from './tool-form';
import type { Editor } from './use-editor';

/** The workflow or the agent that the tool runs. */
export function CalleeField({ editor, kind }: { editor: Editor; kind: Callee }): ReactNode {
  const list = useAll<Versioned>(`/v1/${kind}s`);
  const { callee = '' } = editor.form;
  return (
    <>
      <NameSelect
        label={`The ${kind} to run`}
        placeholder={list.data?.length === 0 ? `There is no ${kind} yet` : 'Choose one'}
        items={list.data ?? []}
        value={callee}
        error={editor.errorAt('target')}
        onChange={(name) => editor.patch({ callee: name })}
      />
      <ErrorNotice error={list.error} />
      <div>
        <ButtonLink size="small" to={callee ? pageOf(kind, callee) : `${sectionOf(kind).to}?new`}>
          {callee ? 'Open the' : 'New'} {kind}
        </ButtonLink>
      </div>
    </>
  );
}
