import { hash } from 'node:crypto';
import type { Call, CallOrder, EffectiveTool, VariableScope } from '#contracts';
import { canonicalJson, type JsonObject, stringifyJson } from '#json';
import { checkValueAsync } from '#schema';
import { traceIdOf } from '#telemetry';
import type { Change } from './change';
import { bytesOf, NESTED_INLINE_BYTES, type Payloads } from './payloads';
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
import { effectiveVariables, systemContext } from './variables';

/** An interrupted call is in flight, or has a result that the model has not read. */
export function areCallsBlocked(state: ConversationState): boolean {
  return hasInterruptedCall(state) || state.inbox.some(({ lateResult }) => lateResult?.blocksCalls);
}

export function hasInterruptedCall({ calls }: ConversationState): boolean {
  return calls.some((call) => call.detached?.blocksCalls);
}

/** Larger arguments are compared as they were written, because sorting their keys would stall the process. */
const SORTED_CHARS = 256 * 1024;

/** The same for calls of one tool with equal arguments. */
export function signatureOf(toolName: string, args: JsonObject): string {
  const text = stringifyJson([toolName, args]);
  return hash(
    'sha256',
    text.length > SORTED_CHARS ? text : canonicalJson([toolName, args]),
    'base64url',
  ).slice(0, 22);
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
    variables: effectiveVariables(variables, agentVariables).full,
    hidden_variables: variables.hidden.length > 0 ? variables.hidden : undefined,
    system: { nested_in, ...systemContext(state, timeZone) },
  };
}

/** Opens a call, and has the executor told of it once the change has committed. */
export async function orderCall(
  change: Change,
  turn: ActiveTurn,
  { tool, scope, hiddenValues, ...wanted }: WantedCall,
): Promise<OpenCall> {
  const { state, payloads } = change;
  const { depth, traceparent } = turn;
  const fields = {
    context: state.context,
    conversation_id: state.id,
    turn_id: turn.id,
    agent: state.agent ?? undefined,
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

  if (!tool?.speech?.during || order.refusal || tool.mode === 'dry_run') return open;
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

function callAsOrdered(order: CallOrder, traceparent: string): Call {
  return {
    id: order.id,
    conversation_id: order.conversation_id,
    turn_id: order.turn_id,
    tool: order.tool_name,
    tool_version: order.tool?.version ?? null,
    status: 'queued',
    arguments: order.arguments,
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
