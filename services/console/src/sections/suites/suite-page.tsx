import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useParams, useSearchParams } from 'react-router';
import type { Suite } from '#contracts';
import styles from '../../definitions/definitions.module.css';
import { useEditing } from '../../definitions/editing';
import { EditorPage } from '../../definitions/editor-page';
import { EditorRoute } from '../../definitions/editor-route';
import { type Library, named, useLibrary, useWorkingAgents } from '../../definitions/library';
import { Button, Tabs } from '../../kit';
import { CasesTab } from './cases/cases-tab';
import { RunDialog, useCanRunSuites } from './runs/run-dialog';
import { RunTable } from './runs/run-table';
import { useSuite } from './use-suite';

export function SuitePage(): ReactNode {
  const library = useLibrary();
  // A suite may name an agent that has only a draft, and the states of a draft.
  const agents = useWorkingAgents();
  const suites = useSuite(useParams().name!);
  const lists = {
    data: library.data &&
      agents.data &&
      suites.data && { ...library.data, agents: agents.data, suites: suites.data },
    error: library.error ?? agents.error ?? suites.error,
    refetch: () => Promise.all([library.refetch(), agents.refetch(), suites.refetch()]),
  };
  return (
    <EditorRoute kind="suite" library={lists}>
      {(name, read) => <SuiteEditor name={name} listed={named(read.suites, name)} library={read} />}
    </EditorRoute>
  );
}

interface EditorProps {
  name: string;
  listed: Suite | undefined;
  library: Library;
}

function SuiteEditor({ name, listed, library }: EditorProps): ReactNode {
  const [search, setSearch] = useSearchParams();
  const blank = { agent: library.agents[0]?.name ?? '', cases: [] };
  const editing = useEditing('suite', name, listed, blank);
  const [isRunning, setRunning] = useState(false);
  const { agent, cases } = editing.draft.value;

  function showTab(tab: string): void {
    const next = new URLSearchParams(search);
    next.set('tab', tab);
    setSearch(next, { replace: true });
  }

  function run(): void {
    // The page shows why a save has failed.
    editing.save().then(
      () => setRunning(true),
      () => showTab('cases'),
    );
  }

  const actions = useCanRunSuites() && (
    <Button icon={Play} disabled={editing.isSaving || cases.length === 0} onClick={run}>
      {editing.hasChanges ? 'Save and run' : 'Run'}
    </Button>
  );
  return (
    <EditorPage editing={editing} actions={actions}>
      <div className={styles.tabs}>
        <Tabs
          label="Parts of the suite"
          value={search.get('tab') === 'runs' ? 'runs' : 'cases'}
          onChange={showTab}
          tabs={[
            { value: 'cases', label: 'Cases', content: <CasesTab editing={editing} library={library} /> },
            {
              value: 'runs',
              label: 'Runs',
              content: (
                <div className={styles.sheet}>
                  <RunTable suite={name} />
                </div>
              ),
            },
          ]}
        />
      </div>
      {isRunning && <RunDialog suite={name} agent={agent} onClose={() => setRunning(false)} />}
    </EditorPage>
  );
}
