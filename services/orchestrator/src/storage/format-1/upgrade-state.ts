import { signatureOf } from '../../machine/repeats';
import {
  bytesOf,
  jsonBytes,
  NESTED_INLINE_BYTES,
  type PayloadKind,
  type Payloads,
  type Ref,
} from '../../machine/payloads';
import type { ActiveTurn, Checkpoint, ConversationState, OpenCall, QueuedTurn } from '../../machine/state';
import type { ResultAction, Run, RunNode, TurnType, Variables } from '../../machine/state';
import { nodeTypeOf } from '../../machine/workflow/node-types';
import { upgradeMessageV1 } from '../../messages/message-format';
import type { ActionV1, ActiveTurnV1, CheckpointV1, OpenCallV1, RunV1, StateV1, TurnV1 } from './state-v1';

export function upgradeCheckpointV1(old: CheckpointV1): Checkpoint {
  const { agent, state, generated, messageCount } = old;
  return { agent, state, generated, messageCount, variables: { value: variablesOf(old) } };
}

/** Moves the values out of the state. */
export function upgradeStateV1(old: StateV1, payloads: Payloads): ConversationState {
  const { tenantId, limits, terms, edgeVariables, hiddenVariables, inheritedVariables, ...rest } = old;
  const { chatOrigin, holdsRun, holdsDraft, followUp, ...unchanged } = rest;
  const state = {
    ...unchanged,
    kind: holdsRun ? ('run' as const) : holdsDraft ? ('draft' as const) : ('chat' as const),
    context: { tenant_id: tenantId, limits, billing: terms },
    variables: payloads.store('variables', variablesOf(old)),
    tools: optional(payloads, 'conversation_tools', old.tools),
    greeting: optional(payloads, 'text', old.greeting),
    completionOrigin: chatOrigin && { agent: chatOrigin.agent, clientMessages: chatOrigin.brought },
    turn: old.turn && activeTurnOf(old.turn, old, payloads),
    queue: old.queue.map((turn) => queuedTurnOf(turn, old, payloads)),
    calls: old.calls.map((call) => openCallOf(call, old.turn, payloads)),
    generations: old.generations.map(({ speech, ...generation }) => ({
      ...generation,
      speech: speech && {
        callId: speech.callId,
        instruction: payloads.store('text', old.deletion ? '' : speech.instruction),
      },
    })),
    inbox: old.inbox.map(({ message, call }) => ({
      message: payloads.store('message', upgradeMessageV1(message)),
      lateResult:
        message.role === 'notice'
          ? { signature: call && signatureOf(call.toolName, call.arguments), blocksCalls: call?.blocksCalls }
          : undefined,
    })),
    followUp: followUp && {
      id: followUp.id,
      depth: followUp.depth,
      parentTraceparent: followUp.parentTraceparent,
      actions: followUp.consequences.map((action) => actionOf(action, payloads)),
    },
  };
  return { ...state, lastPayloadId: payloads.lastId };
}

function optional<T>(payloads: Payloads, kind: PayloadKind, value: T | undefined): Ref<T> | undefined {
  return value === undefined ? undefined : payloads.store(kind, value);
}

function variablesOf(old: CheckpointV1): Variables {
  return {
    values: old.variables,
    fromEdges: old.edgeVariables,
    hidden: old.hiddenVariables,
    inherited: old.inheritedVariables,
  };
}

function typeOf(turn: TurnV1, state: StateV1): TurnType {
  if (state.holdsRun) return 'run';
  if (state.holdsDraft) return 'draft';
  if (turn.hangsUp) return 'hang_up';
  if (turn.chat) return 'completion';
  if (turn.id === state.openingTurnId) return 'opening';
  return turn.depth > 0 ? 'follow_up' : 'message';
}

function queuedTurnOf(old: TurnV1, state: StateV1, payloads: Payloads): QueuedTurn {
  const { chat, brought, hangsUp, setupDigest, ...unchanged } = old;
  return {
    ...unchanged,
    type: typeOf(old, state),
    input: optional(payloads, 'text', old.input),
    variables: optional(payloads, 'json', old.variables),
    clientMessages: optional(payloads, 'messages', brought?.map(upgradeMessageV1)),
    clientTools: optional(payloads, 'client_tools', chat?.tools),
    oneCallAtATime: chat?.oneCallAtATime,
    toolChoice: optional(payloads, 'tool_choice', old.toolChoice),
    opening: optional(payloads, 'opening', old.opening),
    run: old.run && runOf(old.run, payloads),
    setup: setupDigest === undefined ? undefined : { digest: setupDigest },
  };
}

function activeTurnOf(old: ActiveTurnV1, state: StateV1, payloads: Payloads): ActiveTurn {
  const { output, calls, handedBack, step, ...rest } = old;
  // The next `on_start` tool is now found by the number of calls, so those that have run need a place again.
  const alreadyRun = calls.map(({ tool }) => ({ name: tool, version: null, parameters: {} }));
  const opening = old.opening && { ...old.opening, tools: [...alreadyRun, ...old.opening.tools] };
  return {
    // It copies the fields of progress, such as `steps`, as they are.
    ...(queuedTurnOf({ ...rest, opening }, state, payloads) as ActiveTurn),
    output: { pieces: output === '' ? [] : [payloads.store('text', output)], length: output.length },
    calls: calls.map((call) => payloads.store('call', call)),
    clientCalls: optional(payloads, 'client_calls', handedBack),
    step: step?.map(({ callId, toolName, result }) => ({
      callId,
      toolName: opening && toolName,
      result: result && {
        text: payloads.store('text', result.content),
        isError: result.isError,
        clientCallId: result.handedBackAs,
        action: actionOf(result.consequence, payloads),
      },
    })),
  };
}

function actionOf(old: ActionV1, payloads: Payloads): ResultAction {
  if (old.type !== 'direct') return old;
  const { text, historyText } = old.utterance;
  return {
    type: 'direct',
    text: payloads.store('text', text),
    visibleText: payloads.store('text', historyText),
  };
}

function openCallOf(
  { order, depth, traceparent, awaitsApproval, ...flags }: OpenCallV1,
  turn: ActiveTurnV1 | undefined,
  payloads: Payloads,
): OpenCall {
  const { tenant_id, limits, terms, tool, variables, hidden_variables, hidden_values, system, ...fields } =
    order;
  const nodePosition = turn?.run?.nodes.findIndex(({ call_id }) => call_id === order.id) ?? -1;
  return {
    ...flags,
    wait: awaitsApproval ? { approval: true } : undefined,
    id: order.id,
    turnId: order.turn_id,
    order: payloads.store('order', {
      fields: { ...fields, context: { tenant_id, limits, billing: terms } },
      tool: tool && payloads.store('tool', tool, NESTED_INLINE_BYTES),
      scope: payloads.store('scope', { variables, hidden_variables, system }, NESTED_INLINE_BYTES),
      hiddenValues: hidden_values,
      depth,
      traceparent,
    }),
    orderBytes: jsonBytes(order),
    // It is used only while the call's own turn runs.
    position: turn?.calls.findIndex(({ id }) => id === order.id) ?? -1,
    node: nodePosition < 0 ? undefined : { position: nodePosition, index: 0 },
    signature: order.refusal ? undefined : signatureOf(order.tool_name, order.arguments),
  };
}

function runOf(old: RunV1, payloads: Payloads): Run {
  const { workflow, agentVariables, timeZone, keySeed, failure, ending, insertedBytes = 0 } = old;
  const nodes = old.nodes.map(({ definition, status, call_id, output, error, visibleOutput }): RunNode => {
    const node = { type: nodeTypeOf(definition), status };
    if (!call_id)
      return {
        ...node,
        calls: [],
        assumedOutput: status === 'succeeded' ? payloads.store('json', output) : undefined,
      };
    const outcome = payloads.store('node_outcome', { output, error });
    return { ...node, calls: [{ outcome, visibleOutput: optional(payloads, 'json', visibleOutput) }] };
  });
  const plan = {
    workflow,
    agentVariables,
    timeZone,
    nodes: old.nodes.map(({ definition, needs }) => ({ definition, needs })),
    tools: old.tools.map((tool) => ({
      name: tool.name,
      tool: payloads.store('tool', tool, NESTED_INLINE_BYTES),
    })),
  };
  return {
    plan: payloads.store('run_plan', plan),
    input: payloads.store('restricted', { full: old.input, visible: old.visibleInput }),
    nodes,
    outputBytes: bytesOf(...nodes.flatMap(({ calls: [call] }) => [call?.outcome, call?.visibleOutput])),
    keySeed,
    insertedBytes,
    failure,
    ending,
  };
}
