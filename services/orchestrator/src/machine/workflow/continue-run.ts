import type { Failure, VariableScope, WorkflowNode } from '#contracts';
import { type Json, type JsonObject, textOf } from '#json';
import { nodeIdsIn, placeholdersIn, systemScope } from '#placeholders';
import { checkValueAsync, isUndecided } from '#schema';
import { combine, derive, type Restricted, visibleToModel } from '#visibility';
import type { Change } from '../change';
import { completed, endConversation, failed, finishTurn } from '../finish-turn';
import { callScopeOf, hasInterruptedCall, orderCall, withdrawCalls } from '../order-call';
import { say } from '../output';
import type { ActiveTurn, Run, RunNode, RunPlan } from '../state';
import { effectiveVariables, redactorOf, systemContext } from '../variables';
import { NODE_TYPES } from './node-types';
import { refused } from './node-types/node-type';
import { hasNodeEnded, nodeCallId, readNodeOutput } from './run';
import { fillValue, INSERTS_TOO_LARGE, reserveInserts } from './templates';

const CANCELLED: Failure = { code: 'cancelled', message: 'The run was stopped before its end.' };
const UNDECIDED: Failure = {
  code: 'condition_undecided',
  message: "The node's condition took too long to check.",
};

/** A run with its plan read, and each node's definition beside its state. */
interface OpenRun {
  turn: ActiveTurn;
  run: Run;
  plan: RunPlan;
  nodes: Map<string, PlannedNode>;
  /** These are worked out when first needed, once for all the nodes that start together. */
  input?: Promise<Restricted>;
  variables?: Restricted<JsonObject>;
  callScope?: VariableScope;
}

interface PlannedNode {
  definition: WorkflowNode;
  needs: string[];
  position: number;
  state: RunNode;
  /** Kept once read, for all the nodes that name it. */
  output?: Promise<Restricted>;
}

/** Starts the nodes that are ready, or ends the run. Gives false where it can only wait. */
export async function continueRun(change: Change, turn: ActiveTurn, run: Run): Promise<boolean> {
  const plan = await change.payloads.read(run.plan);
  const planned = plan.nodes.map(({ definition, needs }, position) => ({
    definition,
    needs,
    position,
    state: run.nodes[position] as RunNode,
  }));
  const open = { turn, run, plan, nodes: new Map(planned.map((node) => [node.definition.id, node])) };

  if (!run.failure && !turn.stopping) {
    for (let ready = nextReady(open); ready; ready = nextReady(open)) {
      // As for a model, no call starts beside one that was interrupted, such as before a hand-off.
      if (hasInterruptedCall(change.state)) return false;
      await startNode(change, open, ready);
    }
  }
  // An agent that handed off to the workflow may have calls in the background, which its failure does not concern.
  if (run.failure) withdrawCalls(change, ({ turnId, node }) => turnId === turn.id && node !== undefined);
  // Even a run that has failed waits for its calls, so that it reports what really happened.
  if (run.nodes.some((node) => node.calls.length > 0 && !hasNodeEnded(node))) return false;
  await endRun(change, open);
  return true;
}

function nextReady({ nodes }: OpenRun): PlannedNode | undefined {
  const hasEnded = (id: string): boolean => {
    const node = nodes.get(id);
    return node !== undefined && hasNodeEnded(node.state);
  };
  return [...nodes.values()].find(({ state, needs }) => state.status === 'pending' && needs.every(hasEnded));
}

/** Skips a node whose needs have ended, or orders its call. */
async function startNode(change: Change, open: OpenRun, node: PlannedNode): Promise<void> {
  const { turn, run, plan } = open;
  const { definition, state } = node;
  const named = [definition.arguments ?? null, definition.prompt ?? null, definition.when?.value ?? null];
  const scope = await readScope(change, open, named);
  const verdict = await checkCondition(open, node, scope.full);
  if (verdict === 'skip') {
    state.status = 'skipped';
    return;
  }
  const type = NODE_TYPES[state.type];
  const context = { node: definition, run, plan, payloads: change.payloads, scope };
  const index = state.calls.length;
  const { idSeed = turn.id, keySeed = idSeed } = run;
  const called = await type.toolOf(context);
  const call = await orderCall(change, turn, {
    id: nodeCallId(idSeed, definition.id, index),
    idempotency_key: nodeCallId(keySeed, definition.id, index),
    scope: (open.callScope ??= await callScopeOf(change, plan, plan.workflow.name)),
    ...called,
    ...(verdict === 'run' ? type.argumentsOf(context, called.tool) : refused(verdict)),
  });
  call.node = { position: node.position, index };
  state.calls.push({});
  state.status = 'queued';
}

async function checkCondition(
  { run, nodes }: OpenRun,
  { definition: { when }, needs }: PlannedNode,
  scope: JsonObject,
): Promise<'run' | 'skip' | Failure> {
  // A condition of its own lets a node join branches of which one was not taken.
  if (!when) return needs.some((id) => nodes.get(id)?.state.status === 'skipped') ? 'skip' : 'run';
  if (!reserveInserts(run, when.value, scope)) return INSERTS_TOO_LARGE;
  const problems = await checkValueAsync(when.matches, fillValue(when.value, scope));
  if (problems.length === 0) return 'run';
  return isUndecided(problems) ? UNDECIDED : 'skip';
}

/** What the template's placeholders can name. Only the outputs that it does name are read. */
async function readScope(
  { state, payloads, now }: Change,
  open: OpenRun,
  template: Json,
): Promise<Restricted<JsonObject>> {
  const { run, plan, nodes } = open;
  open.variables ??= effectiveVariables(await payloads.read(state.variables), plan.agentVariables);
  const namesAll = placeholdersIn(template).includes('nodes');
  const ids = new Set(namesAll ? nodes.keys() : nodeIdsIn(template));
  const outputs = [...nodes]
    .filter(([id, node]) => ids.has(id) && node.state.status === 'succeeded')
    .map(async ([id, node]): Promise<[string, Restricted]> => [
      id,
      await (node.output ??= readNodeOutput(payloads, node.state)),
    ]);
  return combine([
    ['nodes', combine(await Promise.all(outputs))],
    ['input', await (open.input ??= payloads.read(run.input))],
    ['vars', open.variables],
    ['system', { full: systemScope(systemContext(state, plan.timeZone), now) }],
  ]);
}

async function endRun(change: Change, open: OpenRun): Promise<void> {
  const { turn, run } = open;
  for (const node of run.nodes) if (node.status === 'pending') node.status = 'cancelled';
  // As with a sent attempt, a cancellation that has stopped nothing leaves the true outcome.
  const wasStopped = run.failure ?? run.nodes.some(({ status }) => status === 'cancelled');
  if (turn.stopping && (wasStopped || change.state.agent))
    await finishTurn(change, turn, { status: 'cancelled', error: withSucceededNodes(CANCELLED, open) });
  else if (run.failure) await finishTurn(change, turn, failed(withSucceededNodes(run.failure, open)));
  else await succeed(change, open);
}

async function succeed(change: Change, open: OpenRun): Promise<void> {
  const { turn, run, plan } = open;
  const { output: template = `{nodes.${plan.nodes.at(-1)?.definition.id}}` } = plan.workflow;
  const scope = await readScope(change, open, template);
  if (!reserveInserts(run, template, scope.full))
    return finishTurn(change, turn, failed(withSucceededNodes(INSERTS_TOO_LARGE, open)));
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

function withSucceededNodes({ code, message }: Failure, { nodes }: OpenRun): Failure {
  const ids = [...nodes]
    .filter(([, { state }]) => state.calls.length > 0 && state.status === 'succeeded')
    .map(([id]) => id);
  if (ids.length === 0) return { code, message };
  return {
    code,
    message: `${message}\nThese nodes did succeed, and running the workflow again repeats them: ${ids.join(', ')}.`,
  };
}
