import { Play } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { WorkflowRun } from '#contracts';
import { api, useAction, useCan } from '../../api';
import { Button, CancelOrSubmit, Dialog, ErrorNotice } from '../../kit';
import { UserField } from '../users/user-field';
import { askedFor, GivenFields, onlyAsked } from './given-fields';
import { templatesOf } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

export function RunButton({ onStarted, ...props }: WorkflowProps & { onStarted: () => void }): ReactNode {
  const { editing, trials } = props;
  const { nodes, output = null } = editing.draft.value;
  const [isOpen, setOpen] = useState(false);
  const wait = !useCan('read');
  const asked = askedFor([...nodes.map(templatesOf), output], props);
  const start = useAction(
    async () => {
      await editing.save();
      return api.post<WorkflowRun>('/v1/workflow-runs', {
        workflow: editing.name,
        ...onlyAsked(trials.given, asked),
        user: trials.user || undefined,
        wait,
      });
    },
    {
      refresh: [],
      inlineError: true,
      onSuccess(run) {
        trials.watch(run);
        onStarted();
        setOpen(false);
      },
    },
  );

  function open(): void {
    start.reset();
    setOpen(true);
  }

  const footer = (
    <CancelOrSubmit onCancel={() => setOpen(false)} icon={Play} busy={start.isPending}>
      {' '}
      {editing.hasChanges ? 'Save and run' : 'Start the run'}
    </CancelOrSubmit>
  );
  return (
    <>
      <Button icon={Play} disabled={nodes.length === 0} onClick={open}>
        Run
      </Button>
      <Dialog
        open={isOpen}
        title={`Run ${editing.name}`}
        description="Its tools and models are really called."
        footer={footer}
        onOpenChange={setOpen}
        onSubmit={() => start.mutate()}
      >
        <GivenFields asked={asked} given={trials.given} error={start.error} onChange={trials.give} />
        <UserField value={trials.user} onChange={trials.setUser} />
        <ErrorNotice error={start.error} />
      </Dialog>
    </>
  );
}
