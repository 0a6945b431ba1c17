import { Play } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent } from 'react';
import type { WorkflowNode, WorkflowRun } from '#contracts';
import { mergeObjects, objectOf } from '#json';
import { nodeIdsIn, templatesOf } from '#placeholders';
import { api, path, useAction, useCan } from '../../api';
import { Button, ErrorNotice, Notice } from '../../kit';
import { UserField } from '../users/user-field';
import { askedFor, GivenFields, onlyAsked, untyped } from './given-fields';
import { NodeOutcome } from './node-outcome';
import { sampleOf } from './sources';
import { useWatched } from './trials';
import type { WorkflowProps } from './workflow-props';

export function NodeTest({ node, ...props }: WorkflowProps & { node: WorkflowNode }): ReactNode {
  const { editing, trials } = props;
  const canRun = useCan('run');
  const wait = !useCan('read');
  const asked = { ...askedFor(templatesOf(node), props), nodes: untyped(nodeIdsIn(templatesOf(node))) };
  const samples = editing.draft.value.nodes.flatMap((other) => {
    const sample = sampleOf(other, props);
    return sample === undefined ? [] : [[other.id, sample] as const];
  });
  const given = { ...trials.given, nodes: mergeObjects(objectOf(samples), trials.given.nodes) };
  const test = useAction(
    async () => {
      await editing.save();
      return api.post<WorkflowRun>(path`/v1/workflows/${editing.name}/nodes/${node.id}/test`, {
        ...onlyAsked(given, asked),
        user: trials.user || undefined,
        wait,
      });
    },
    { refresh: ['/v1/workflow-runs'], inlineError: true, onSuccess: (run) => trials.keepTest(node.id, run) },
  );
  const last = trials.tests.get(node.id);
  const { run = last, error } = useWatched(last?.finished_at ? undefined : last?.id, last);
  const keep = useEffectEvent((ended: WorkflowRun) => ended !== last && trials.keepTest(node.id, ended));
  useEffect(() => {
    if (run?.finished_at) keep(run);
  }, [run]);

  if (!canRun) return <Notice>Your key lacks the run scope.</Notice>;
  return (
    <>
      <p className="muted">
        This really runs the node{node.for_each !== undefined && ' for every item'}, and no other. Its output
        can then be mapped field by field.
      </p>
      <GivenFields asked={asked} given={given} error={test.error} onChange={trials.give} />
      <UserField value={trials.user} onChange={trials.setUser} />
      <div>
        <Button
          variant="primary"
          icon={Play}
          busy={test.isPending || run?.status === 'running'}
          onClick={() => test.mutate()}
        >
          {editing.hasChanges ? 'Save and test' : 'Test this node'}
        </Button>
      </div>
      <ErrorNotice error={test.error === editing.error ? error : (test.error ?? error)} />
      {run && !test.isPending && <NodeOutcome run={run} id={node.id} />}
    </>
  );
}
