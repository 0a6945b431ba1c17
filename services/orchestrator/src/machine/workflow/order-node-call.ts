import type { Failure, WorkflowNode } from '#contracts';
import type { JsonObject } from '#json';
import { checkValueAsync, isUndecided } from '#schema';
import type { Restricted } from '#visibility';
import type { Change } from '../change';
import { callScopeOf, orderCall } from '../order-call';
import type { Run, WantedCall } from '../state';
import { NODE_TYPES } from './node-types';
import { refused } from './node-types/node-type';
import type { OpenRun, PlannedNode } from './open-run';
import { nodeCallId } from './run';
import { fillValue, INSERTS_TOO_LARGE, reserveInserts } from './templates';

const UNDECIDED: Failure = {
  code: 'condition_undecided',
  message: "The node's condition took too long to check.",
};

export type Verdict = 'run' | 'skip' | Failure;

interface NodeCallRequest extends Pick<WantedCall, 'resumes' | 'isQuiet' | 'refusal'> {
  index: number;
  scope: Restricted<JsonObject>;
  budget: Pick<Run, 'insertedBytes'>;
}

export async function checkCondition(
  { value, matches }: NonNullable<WorkflowNode['when']>,
  scope: JsonObject,
  budget: Pick<Run, 'insertedBytes'>,
): Promise<Verdict> {
  if (!reserveInserts(budget, value, scope)) return INSERTS_TOO_LARGE;
  const problems = await checkValueAsync(matches, fillValue(value, scope));
  if (problems.length === 0) return 'run';
  return isUndecided(problems) ? UNDECIDED : 'skip';
}

/** Orders the call of a node, or of one item of its loop. */
export async function orderNodeCall(
  change: Change,
  open: OpenRun,
  { definition, position, state }: PlannedNode,
  { index, scope, budget, refusal, ...wanted }: NodeCallRequest,
): Promise<void> {
  if (state.type === 'wait') throw new Error('A wait makes no call.');
  const { turn, run, plan } = open;
  const type = NODE_TYPES[state.type];
  const context = { node: definition, budget, plan, payloads: change.payloads, scope };
  const { idSeed = turn.id, keySeed = idSeed } = run;
  const called = await type.toolOf(context);
  const call = await orderCall(change, turn, {
    id: nodeCallId(idSeed, definition.id, index),
    idempotency_key: nodeCallId(keySeed, definition.id, index),
    scope: (open.callScope ??= await callScopeOf(change, plan, plan.workflow.name)),
    ...wanted,
    ...called,
    ...(refusal ? refused(refusal) : type.argumentsOf(context, called.tool)),
  });
  call.node = { position, index };
}
