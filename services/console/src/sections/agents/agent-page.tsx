import { MessagesSquare } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { path, useCan } from '../../api';
import { useEditing } from '../../definitions/editing';
import { EditorPage } from '../../definitions/editor-page';
import { EditorRoute } from '../../definitions/editor-route';
import { type Library, named, useLibrary } from '../../definitions/library';
import { Button, Tabs } from '../../kit';
import styles from './agents.module.css';
import { OpeningTab } from './opening-tab';
import { PromptTab } from './prompt-tab';
import { StatesTab } from './states-tab';

export function AgentPage(): ReactNode {
  return (
    <EditorRoute kind="agent" library={useLibrary()}>
      {(name, library) => <AgentEditor name={name} library={library} />}
    </EditorRoute>
  );
}

function AgentEditor({ name, library }: { name: string; library: Library }): ReactNode {
  const editing = useEditing('agent', name, named(library.agents, name), { model: library.models[0]?.name });
  const [tab, setTab] = useState('prompt');
  const navigate = useNavigate();
  const parts = { editing, library };

  function tryIt(): void {
    // The page shows why a save has failed.
    editing.save().then(
      () => navigate(path`/playground?agent=${name}`),
      () => undefined,
    );
  }

  const actions = useCan('run') && (
    <Button icon={MessagesSquare} disabled={editing.isSaving} onClick={tryIt}>
      {editing.hasChanges ? 'Save and try' : 'Try it'}
    </Button>
  );
  return (
    <EditorPage editing={editing} actions={actions}>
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
    </EditorPage>
  );
}
