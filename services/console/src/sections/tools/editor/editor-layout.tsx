import type { ReactNode } from 'react';
import { ReadOnly } from '../../../definitions/editable';
import { NameFaults } from '../../../definitions/name-field';
import styles from '../tools.module.css';
import type { Editor } from './use-editor';

interface LayoutProps {
  editor: Editor;
  aside: ReactNode;
  footer?: ReactNode;
  children: ReactNode;
}

export function EditorLayout({ editor, aside, footer, children }: LayoutProps): ReactNode {
  return (
    <div className="split">
      <div className="stack">
        <fieldset className={`stack ${styles.fields}`} disabled={editor.isReadOnly}>
          <ReadOnly value={editor.isReadOnly}>
            <NameFaults value={editor.nameFaults}>{children}</NameFaults>
          </ReadOnly>
        </fieldset>
        {footer}
      </div>
      {aside}
    </div>
  );
}
