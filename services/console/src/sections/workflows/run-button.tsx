import { Play, RotateCw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { WorkflowRun } from '#contracts';
import { templatesOf } from '#placeholders';
import { api, useAction, useCan } from '../../api';
import { Button, CancelOrSubmit, Dialog, ErrorNotice, Notice } from '../../kit';
import { UserField } from '../users/user-field';
import { faultsOf } from './faults';
import { askedFor, GivenFields, onlyAsked } from './given-fields';
import { canResume, effectsOf, lossesOf } from './run-outcome';
import { idsOf, OUTPUT } from './workflow-edits';
import type { WorkflowProps } from './workflow-props';

interface RunButtonProps extends WorkflowProps {
  /** An ended run, whose input and user the dialog starts with. */
  again?: WorkflowRun;
  onStarted?: () => void;
}

export function RunButton({ again, onStarted, ...props }: RunButtonProps): ReactNode {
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
      refresh: ['/v1/workflow-runs'],
      inlineError: true,
      onSuccess(run) {
        trials.watch(run);
        onStarted?.();
        setOpen(false);
      },
    },
  );

  function open(): void {
    start.reset();
    if (again) {
      trials.give({ input: again.input });
      trials.setUser(again.user ?? '');
    }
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
      <Button
        icon={again ? RotateCw : Play}
        size={again && 'small'}
        disabled={nodes.length === 0}
        onClick={open}
      >
        {again ? 'Run again' : 'Run'}
      </Button>
      <Dialog
        open={isOpen}
        title={`Run ${editing.name}`}
        description="Its tools and models are really called."
        footer={footer}
        onOpenChange={setOpen}
        onSubmit={() => start.mutate()}
      >
        <Warnings {...props} />
        <GivenFields asked={asked} given={trials.given} error={start.error} onChange={trials.give} />
        <UserField value={trials.user} onChange={trials.setUser} />
        <ErrorNotice error={start.error} />
      </Dialog>
    </>
  );
}

function Warnings(props: WorkflowProps): ReactNode {
  const { run } = props.trials.watched;
  const repeated = run && (run.status !== 'succeeded' || lossesOf(run).length > 0) ? effectsOf(run) : [];
  const faulty = [...idsOf(props.editing.draft.value), OUTPUT].filter((id) => faultsOf(id, props).length > 0);
  return (
    <>
      {run && repeated.length > 0 && (
        <Notice tone="warning">
          A new run starts from the beginning, so it repeats what succeeded or may have: {repeated.join(', ')}
          .{canResume(run) && ' Resume goes on without that.'}
        </Notice>
      )}
      {faulty.length > 0 && (
        <Notice tone="warning">
          Still marked as needing a fix: {faulty.join(', ').replace(':', 'the ')}.
        </Notice>
      )}
    </>
  );
}
