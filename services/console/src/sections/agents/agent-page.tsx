import { type ReactNode, useState } from 'react';
import type { Agent } from '#contracts';
import styles from '../../definitions/definitions.module.css';
import { useEditing } from '../../definitions/editing';
import { EditorPage } from '../../definitions/editor-page';
import { EditorRoute } from '../../definitions/editor-route';
import { type Library, named, useLibrary, useWorkingAgents } from '../../definitions/library';
import { UseAsTool } from '../../definitions/use-as-tool';
import { Tabs } from '../../kit';
import { MentionNotices } from './mention-notices';
import { OpeningTab } from './opening-tab';
import { PromptTab } from './prompt-tab';
import { PendingDraftNotice } from './publishing/pending-draft-notice';
import { PublishDialog } from './publishing/publish-dialog';
import { SaveButtons, TryButton } from './publishing/save-buttons';
import { StatesTab } from './states-tab';

export function AgentPage(): ReactNode {
  const library = useLibrary();
  const working = useWorkingAgents();
  const lists = {
    data: library.data && working.data && { agents: working.data, library: library.data },
    error: library.error ?? working.error,
    refetch: () => Promise.all([library.refetch(), working.refetch()]),
  };
  return (
    <EditorRoute kind="agent" library={lists}>
      {(name, read) => <AgentEditor name={name} working={named(read.agents, name)} library={read.library} />}
    </EditorRoute>
  );
}

interface EditorProps {
  name: string;
  /** The pending draft, or else the serving version. */
  working: Agent | undefined;
  library: Library;
}

function AgentEditor({ name, working, library }: EditorProps): ReactNode {
  const editing = useEditing('agent', name, working, { model: library.models[0]?.name });
  const serving = named(library.agents, name);
  const [tab, setTab] = useState('prompt');
  const [candidate, setCandidate] = useState<number>();
  const parts = { editing, library };
  return (
    <EditorPage
      editing={editing}
      actions={
        <>
          <UseAsTool type="agent" name={name} isSaved={serving !== undefined} />
          <TryButton editing={editing} />
        </>
      }
      saveButtons={<SaveButtons editing={editing} onPublish={setCandidate} />}
      notices={
        <>
          {editing.isDraftVersion && <PendingDraftNotice editing={editing} serving={serving} />}
          <MentionNotices {...parts} />
        </>
      }
      publishing={{ serving: serving?.version, begin: setCandidate }}
    >
      <div className={styles.tabs}>
        <Tabs
          label="Parts of the agent"
          value={tab}
          onChange={setTab}
          tabs={[
            { value: 'prompt', label: 'Prompt and tools', content: <PromptTab {...parts} /> },
            { value: 'states', label: 'States and hand-offs', content: <StatesTab {...parts} /> },
            { value: 'opening', label: 'Opening and settings', content: <OpeningTab {...parts} /> },
          ]}
        />
      </div>
      {candidate && (
        <PublishDialog
          name={name}
          version={candidate}
          serving={serving}
          hasEdits={editing.draft.isDirty}
          onClose={() => setCandidate(undefined)}
        />
      )}
    </EditorPage>
  );
}
