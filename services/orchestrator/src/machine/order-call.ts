import { type Call, type CallOrder, type EffectiveTool, LIMITS } from '#contracts';
import type { JsonObject } from '#json';
import { checkValue } from '#schema';
import { traceIdOf } from '#telemetry';
import type { Change } from './change';
import { speakDuring } from './speech';
import type { ActiveTurn, ConversationState, OpenCall } from './state';
import { effectiveVariables, systemContext } from './variables';

export type WantedCall = Pick<
  CallOrder,
  'id' | 'tool_name' | 'tool' | 'arguments' | 'refusal' | 'idempotency_key'
> &
  Pick<CallOrder['scope'], 'hidden_values'>;

export interface AgentContext {
  agentVariables?: JsonObject;
  timeZone?: string;
}

/** An interrupted call is in flight, or has a result that the model has not read. */
export function areCallsBlocked(state: ConversationState): boolean {
  return hasInterruptedCall(state) || state.inbox.some((entry) => entry.call?.blocksCalls);
}

export function hasInterruptedCall({ calls }: ConversationState): boolean {
  return calls.some((call) => call.detached?.blocksCalls);
}

export function hasRoomForCall(state: ConversationState): boolean {
  return state.calls.length < LIMITS.openCalls;
}

export function orderCall(
  change: Change,
  turn: ActiveTurn,
  { hidden_values, ...wanted }: WantedCall,
  agent: AgentContext,
): OpenCall {
  const { state } = change;
  const nested_in = turn.run
    ? [...(state.nestedIn ?? []), `workflow ${turn.run.workflow.name}`]
    : state.nestedIn;
  const order: CallOrder = {
    ...wanted,
    context: { tenant_id: state.tenantId, limits: state.limits, billing: state.terms },
    conversation_id: state.id,
    turn_id: turn.id,
    agent: state.agent ?? undefined,
    scope: {
      hidden_values,
      variables: effectiveVariables(state, agent.agentVariables),
      hidden_variables: state.hiddenVariables.length > 0 ? state.hiddenVariables : undefined,
      system: { ...systemContext(state, agent.timeZone), nested_in },
    },
    ordered_at: change.timestamp,
  };
  const open: OpenCall = { order, revision: 0, depth: turn.depth, traceparent: turn.traceparent };
  state.calls.push(open);
  change.orderedCalls.push(open);

  const call = callAsOrdered(open);
  turn.calls.push(call);
  change.emit('call.started', turn.id, call);

  if (!order.tool?.speech?.during || order.refusal || order.tool.mode === 'dry_run') return open;
  if (expectsApproval(order.tool, order.arguments)) open.speaksOnApproval = true;
  else speakDuring(change, open);
  return open;
}

function callAsOrdered({ order, traceparent }: OpenCall): Call {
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
function expectsApproval({ approval }: EffectiveTool, args: JsonObject): boolean {
  if (typeof approval !== 'object') return approval === true;
  return !approval.when || checkValue(approval.when, args).length === 0;
}
