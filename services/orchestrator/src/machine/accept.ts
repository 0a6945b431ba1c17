import { derivedId, LIMITS, type Setup, type ToolChoice, ToolbusError } from '#contracts';
import { type JsonObject, mergeObjects } from '#json';
import { childTraceparent } from '#telemetry';
import {
  type ContentPart,
  type HistoryMessage,
  messageView,
  type NewMessage,
} from '../messages/history-message';
import type { OfferedTool } from '../providers';
import type { Change, Receipt } from './change';
import { pinSetup } from './generations';
import { bytesOf, type PayloadKind, type Ref } from './payloads';
import type { ConversationState, Opening, QueuedTurn } from './state';
import { requireVariablesFit } from './variables';

/** A turn as it is asked for, with its values still in it. */
export interface TurnRequest extends Pick<
  QueuedTurn,
  'id' | 'type' | 'interrupt' | 'maxSteps' | 'oneCallAtATime' | 'run' | 'parentTraceparent'
> {
  fingerprint?: string;
  input?: string | ContentPart[];
  variables?: JsonObject;
  toolChoice?: ToolChoice;
  outputSchema?: JsonObject;
  stop?: string[];
  clientMessages?: NewMessage[];
  clientTools?: OfferedTool[];
  opening?: Opening;
  /** Absent where the definitions are to be looked up when the turn starts. */
  setup?: Setup;
}

/** Queues a further turn in a conversation, or throws the reason why it cannot take one. */
export async function acceptTurn(change: Change, request: TurnRequest): Promise<void> {
  const { state, payloads } = change;
  requireOpen(state);
  if (state.queue.length >= LIMITS.queuedTurns) throw tooManyWaiting('turns');
  if (request.variables) {
    const earlier = await payloads.readAll(state.queue.flatMap(({ variables }) => variables ?? []));
    const { values } = await payloads.read(state.variables);
    requireVariablesFit(mergeObjects(values, ...earlier, request.variables));
  }
  queueTurn(change, request);
  if (state.turn) requireRoomInQueue(state);
}

export function queueTurn(change: Change, request: TurnRequest): void {
  const { state, payloads } = change;
  const { fingerprint, input, variables, toolChoice, outputSchema, stop, ...others } = request;
  const { clientMessages, clientTools, opening, setup, ...rest } = others;
  const store = <T>(kind: PayloadKind, value: T | undefined): Ref<T> | undefined =>
    value === undefined ? undefined : payloads.store(kind, value);
  state.queue.push({
    input: store(typeof input === 'string' ? 'text' : 'parts', input),
    variables: store('json', variables),
    toolChoice: store('tool_choice', toolChoice),
    outputSchema: store('json', outputSchema),
    stop: store('json', stop),
    clientMessages: store('messages', clientMessages),
    clientTools: store('client_tools', clientTools),
    opening: store('opening', opening),
    setup: setup && pinSetup(change, setup),
    depth: 0,
    traceparent: childTraceparent(request.parentTraceparent),
    createdAt: change.timestamp,
    ...rest,
  });
  change.writeTurn(request.id, { accepted: { fingerprint, eventsAfter: state.lastEventId } });
}

/** The message joins the history at once, or when the running turn ends. */
export function acceptMessage(
  change: Change,
  message: HistoryMessage,
  request: Omit<Receipt, 'message'>,
): void {
  const { state, payloads } = change;
  requireOpen(state);
  if (state.inbox.filter(({ lateResult }) => !lateResult).length >= LIMITS.queuedTurns)
    throw tooManyWaiting('messages');
  state.inbox.push({ message: payloads.store('message', message) });
  requireRoomInQueue(state);
  change.receipts.push({ ...request, message: messageView(message) });
}

/** Cancels nothing: what the user asked for before leaving is still done. */
export async function hangUp(change: Change, parentTraceparent: string | undefined): Promise<void> {
  const { id, ended, deletion, queue, lastEventId } = change.state;
  if (ended || deletion || queue.some(({ type }) => type === 'hang_up')) return;
  await acceptTurn(change, { id: derivedId(id, 'hang-up', lastEventId), type: 'hang_up', parentTraceparent });
}

export function requireChat({ kind }: ConversationState): void {
  if (kind === 'run')
    throw new ToolbusError('conflict', 'This conversation only holds a workflow run. Open a new one.');
}

export function requireOpen(state: ConversationState): void {
  requireChat(state);
  if (!state.ended) return;
  const detail = `The conversation has ended with ${state.ended.reason}. Open a new one, or fork it.`;
  throw new ToolbusError('conflict', detail);
}

function requireRoomInQueue({ queue, inbox }: ConversationState): void {
  const turns = queue.flatMap((turn) => [turn.input, turn.variables, turn.toolChoice, turn.outputSchema]);
  const messages = inbox.filter(({ lateResult }) => !lateResult).map(({ message }) => message);
  if (bytesOf(...turns, ...messages) <= LIMITS.queuedBytes) return;
  const detail = `The turns and messages that wait in a conversation may take ${LIMITS.queuedBytes} bytes together. Send this when the running turn has ended.`;
  throw new ToolbusError('too_large', detail);
}

function tooManyWaiting(kind: string): ToolbusError {
  const detail = `${LIMITS.queuedTurns} ${kind} already wait in this conversation. Send more when the running turn has ended.`;
  return new ToolbusError('rate_limited', detail, { retry_after_ms: 1000 });
}
