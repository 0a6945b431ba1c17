import type { ReactNode } from 'react';
import type { Connector } from '#contracts';
import { useAll } from '../../api';
import { Editable } from '../../definitions/editable';
import { useEditing } from '../../definitions/editing';
import { EditorPage } from '../../definitions/editor-page';
import { EditorRoute } from '../../definitions/editor-route';
import { named } from '../../definitions/library';
import { Notice } from '../../kit';
import { ConnectorFields } from './connector-fields';
import { ConnectorGuide } from './connector-guide';
import styles from './connectors.module.css';
import { endsConnections, SERVICES } from './services';

export function ConnectorPage(): ReactNode {
  const { data, error, refetch } = useAll<Connector>('/v1/connectors');
  return (
    <EditorRoute kind="connector" library={{ data: data && { connectors: data }, error, refetch }}>
      {(name, { connectors }) => <ConnectorEditor name={name} saved={named(connectors, name)} />}
    </EditorRoute>
  );
}

function ConnectorEditor({ name, saved }: { name: string; saved: Connector | undefined }): ReactNode {
  const editing = useEditing('connector', name, saved, SERVICES.github.blank);
  return (
    <EditorPage editing={editing} deletionWarning="Every user's connection to it is forgotten.">
      <div className={styles.scroller}>
        <div className="split">
          <Editable>
            {saved && endsConnections(saved, editing.draft.value) && (
              <Notice tone="warning">
                This changes the service or the client, so once you save, each user must connect again.
              </Notice>
            )}
            <ConnectorFields editing={editing} />
          </Editable>
          <ConnectorGuide name={name} body={editing.draft.value} />
        </div>
      </div>
    </EditorPage>
  );
}
