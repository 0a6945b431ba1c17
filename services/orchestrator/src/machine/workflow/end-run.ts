import { type Failure, LIMITS } from '#contracts';
import { textOf } from '#json';
import { derive, visibleToModel } from '#visibility';
import type { Change } from '../change';
import { completed, endConversation, failed, finishTurn, isOfResumableKind } from '../finish-turn';
import { say } from '../output';
import { bytesOf } from '../payloads';
import { redactorOf } from '../variables';
import { cancelPendingItems } from './loops/item-counts';
import { omittedOutputIn, type OpenRun, readScope } from './open-run';
import { fillValue, INSERTS_TOO_LARGE, reserveInserts } from './templates';

const CANCELLED: Failure = { code: 'cancelled', message: 'The run was stopped before its end.' };

/** For a run of which nothing is open, and nothing more can start. */
export async function endRun(change: Change, open: OpenRun): Promise<void> {
  const { turn, run } = open;
  for (const node of run.nodes.filter(({ status }) => status === 'pending')) {
    node.status = 'cancelled';
    if (node.loop) cancelPendingItems(node.loop);
  }
  // As with a sent attempt, a cancellation that has stopped nothing leaves the true outcome.
  const wasStopped = run.failure ?? run.nodes.some(({ status }) => status === 'cancelled');
  if (turn.stopping && (wasStopped || change.state.agent))
    await finishTurn(change, turn, { status: 'cancelled', error: withSucceededNodes(CANCELLED, open) });
  else if (run.failure) await fail(change, open, run.failure);
  else await succeed(change, open);
}

async function succeed(change: Change, open: OpenRun): Promise<void> {
  const { turn, run, plan } = open;
  const { output: template = `{nodes.${plan.nodes.at(-1)?.definition.id}}` } = plan.workflow;
  // Where the output is only the default, a client sees from the node why it is null.
  const omitted =
    (plan.workflow.output !== undefined || change.state.parent) && omittedOutputIn(open, template);
  if (omitted) return fail(change, open, omitted);
  const scope = await readScope(change, open, template);
  // A loop's outputs may take more than placeholders may otherwise insert, and the run can still give them.
  const extraBytes = Math.min(bytesOf(...run.nodes.map(({ loop }) => loop?.output)), LIMITS.runInsertsBytes);
  if (!reserveInserts({ insertedBytes: run.insertedBytes - extraBytes }, template, scope.full))
    return fail(change, open, INSERTS_TOO_LARGE);
  const redact = redactorOf(await change.payloads.read(change.state.variables), plan.agentVariables);
  const filled = derive(scope, (values) => redact.json(fillValue(template, values)));
  // A model may be reading the result of a nested run.
  const output = change.state.parent ? { full: visibleToModel(filled) } : filled;
  run.output = change.payloads.store('json', output.full);
  if (change.state.agent)
    say(
      change,
      turn,
      derive(output, (value) => (value === null ? '' : textOf(value))),
      true,
    );
  await (run.ending
    ? endConversation(change, turn, run.ending)
    : finishTurn(change, turn, completed('answer')));
}

function fail(change: Change, open: OpenRun, failure: Failure): Promise<void> {
  const isResumable = isOfResumableKind(change.state, open.run);
  return finishTurn(change, open.turn, failed(withSucceededNodes(failure, open, isResumable)));
}

function withSucceededNodes({ code, message }: Failure, { nodes }: OpenRun, isResumable = false): Failure {
  const done = [...nodes].flatMap(
    ([
      id,
      {
        state: { loop, calls, status },
      },
    ]) => {
      if (!loop) return calls.length > 0 && status === 'succeeded' ? [id] : [];
      const { succeeded, total } = loop.counts;
      return succeeded > 0 ? [`${id} (${succeeded} of ${total} items)`] : [];
    },
  );
  if (done.length === 0) return { code, message };
  const advice = isResumable ? ' Resume this run to go on without repeating them.' : '';
  return {
    code,
    message: `${message}\nThese nodes did succeed, and running the workflow again repeats them: ${done.join(', ')}.${advice}`,
  };
}
