import type { Call, CallOrder, CallOrigin, EffectiveTool, VariableScope } from '#contracts';
import { LIMITS } from '#contracts';
import type { Json, JsonObject } from '#json';
import { checkValueAsync } from '#schema';
import { traceIdOf } from '#telemetry';
import { credentialRedactor } from '#visibility';
import type { Change } from './change';
import { handedOffFrom } from './opened-with';
import { bytesOf, NESTED_INLINE_BYTES, type Payloads } from './payloads';
import { hasEffect, signatureOf } from './repeats';
import { speakDuring } from './speech';
import type {
  ActiveTurn,
  AgentSettings,
  Conversation,
  ConversationState,
  OpenCall,
  StoredOrder,
  WantedCall,
} from './state';
import { listCall } from './turn-view';
import { restrictionsOf, systemContext, valuesOf } from './variables';

/** An interrupted call is in flight, or has a result that the model has not read. */
export function areCallsBlocked(state: ConversationState): boolean {
  return hasInterruptedCall(state) || state.inbox.some(({ lateResult }) => lateResult?.blocksCalls);
}

export function hasInterruptedCall({ calls }: ConversationState): boolean {
  return calls.some((call) => call.detached?.blocksCalls);
}

/** `workflow` is set for the calls of a run's nodes. */
export async function callScopeOf(
  { state, payloads }: Conversation,
  { agentVariables, timeZone }: AgentSettings,
  workflow?: string,
): Promise<VariableScope> {
  const variables = await payloads.read(state.variables);
  const nested_in = workflow ? [...(state.nestedIn ?? []), `workflow ${workflow}`] : state.nestedIn;
  return {
    variables: valuesOf(variables, agentVariables),
    system: { nested_in, ...systemContext(state, timeZone) },
    ...restrictionsOf(variables),
  };
}

/** Opens a call, and has the executor told of it once the change has committed. */
export async function orderCall(
  change: Change,
  turn: ActiveTurn,
  { tool, scope, hiddenValues, isQuiet, ...wanted }: WantedCall,
): Promise<OpenCall> {
  const { state, payloads } = change;
  const { depth, traceparent } = turn;
  const fields = {
    context: state.context,
    conversation_id: state.id,
    turn_id: turn.id,
    agent: state.agent ?? undefined,
    first_agent: handedOffFrom(state),
    origin: originOf(state, turn),
    ordered_at: change.timestamp,
    ...wanted,
  };
  const order = { tool, scope: Object.assign({}, scope, { hidden_values: hiddenValues }), ...fields };
  const stored: StoredOrder = {
    fields,
    tool: tool && payloads.store('tool', tool, NESTED_INLINE_BYTES),
    scope: payloads.store('scope', scope, NESTED_INLINE_BYTES),
    hiddenValues,
    depth,
    traceparent,
  };
  const orderRef = payloads.store('order', stored);
  const open: OpenCall = {
    id: order.id,
    turnId: turn.id,
    order: orderRef,
    orderBytes: bytesOf(orderRef, stored.tool, stored.scope),
    position: turn.calls.length,
    signature: order.refusal || turn.run ? undefined : signatureOf(order.tool_name, order.arguments),
    revision: 0,
  };
  state.calls.push(open);
  if (state.completionOrigin && tool && !order.refusal && hasEffect(tool)) {
    const effects = (state.completionOrigin.effects ??= []);
    // A loop would otherwise make the state grow with its list.
    if (!turn.run || effects.length < LIMITS.openCalls) effects.push({ call_id: order.id, tool: tool.name });
  }
  change.effects.push({
    type: 'send_call',
    order,
    traceparent,
    bytes: open.orderBytes,
  });

  const call = callAsOrdered(order, traceparent);
  listCall(
    change,
    turn,
    open.position,
    call,
    payloads.inEvent(change.emit('call.started', turn.id, call), call),
  );

  if (!tool?.speech?.during || isQuiet || order.refusal || tool.mode === 'dry_run') return open;
  if (await expectsApproval(tool, order.arguments)) open.speaksOnApproval = true;
  else await speakDuring(change, order);
  return open;
}

/** The order of an open call, as it was first sent. */
export async function readOrder(
  payloads: Payloads,
  call: OpenCall,
): Promise<{ order: CallOrder; traceparent: string }> {
  const { fields, tool, scope, hiddenValues, traceparent } = await payloads.read(call.order);
  const order = {
    ...fields,
    tool: tool && (await payloads.read(tool)),
    scope: { ...(await payloads.read(scope)), hidden_values: hiddenValues },
  };
  return { order, traceparent };
}

export function withdrawCalls(change: Change, matches: (call: OpenCall) => boolean): void {
  for (const call of change.state.calls.filter(matches)) {
    if (!call.withdrawn) change.effects.push({ type: 'withdraw_call', call });
    call.withdrawn = true;
    if (call.detached) call.detached.startsTurn = false;
  }
}

/** Gives nothing where the call's own conversation and turn say it all. */
function originOf(state: ConversationState, turn: ActiveTurn): CallOrigin | undefined {
  const { id, origin, forkedFrom, olderAncestors = [] } = state;
  if (origin || !forkedFrom) return origin;
  return { conversation_id: id, turn_id: turn.id, forked_from: [forkedFrom, ...olderAncestors] };
}

function callAsOrdered(order: CallOrder, traceparent: string): Call {
  const { arguments: args, repairs, scope } = order;
  const shown = <T extends Json>(value: T): T =>
    scope.credentials ? (credentialRedactor(scope.variables, scope).json(value) as T) : value;
  return {
    id: order.id,
    conversation_id: order.conversation_id,
    turn_id: order.turn_id,
    user: order.context.user,
    agent: order.agent,
    model: order.model,
    suite_run_id: order.context.test?.run_id,
    tool: order.tool_name,
    tool_version: order.tool?.version ?? null,
    status: 'queued',
    arguments: shown(args),
    repairs: repairs && shown(repairs),
    output: null,
    attempts: [],
    trace_id: traceIdOf(traceparent),
    created_at: order.ordered_at,
  };
}

/** Only times the speech. The executor decides, on the final arguments. */
async function expectsApproval({ approval }: EffectiveTool, args: JsonObject): Promise<boolean> {
  if (typeof approval !== 'object') return approval === true;
  return !approval.when || (await checkValueAsync(approval.when, args)).length === 0;
}
