import { type CallRecord, ToolbusError, type ToolChoice, type Turn } from '#contracts';
import type { JsonObject } from '#json';
import type { Variables } from '../machine/state';
import type { HistoryMessage } from '../messages/history-message';

/** What happened in a conversation. A fork's begins with what it took over. */
export interface Transcript {
  history: HistoryMessage[];
  /** In the order in which they ran. */
  turns: PastTurn[];
}

/** Its `agent` is the one that it began with. */
export interface PastTurn extends Pick<Turn, 'id' | 'agent' | 'conversation_id' | 'created_at' | 'workflow'> {
  isOpening: boolean;
  /** It failed, or was stopped or forked, before its model had finished. */
  isCutShort: boolean;
  /** As they were when it ended. */
  variables: Variables;
  toolChoice?: ToolChoice;
  outputSchema?: JsonObject;
  calls: PastCall[];
}

export interface PastCall {
  /** The arguments that the model or the node gave. */
  given: JsonObject;
  /** Another call of its turn was open when it began. */
  isConcurrent: boolean;
  record: CallRecord;
  /** The work behind the call of a workflow, or of its model or agent node. */
  nested?: PastTurn[];
}

/** Each call is followed by those inside it. */
export function callsAtAnyDepth(turns: PastTurn[]): PastCall[] {
  return turns.flatMap(({ calls }) => calls.flatMap((call) => [call, ...callsAtAnyDepth(call.nested ?? [])]));
}

export function turnsAtAnyDepth(turns: PastTurn[]): PastTurn[] {
  return [...turns, ...callsAtAnyDepth(turns).flatMap(({ nested = [] }) => nested)];
}

export function notRecordable(reason: string): ToolbusError {
  return new ToolbusError('conflict', `This conversation cannot become a case: ${reason}`);
}

export function tooLongToRecord(reason: string): ToolbusError {
  return new ToolbusError(
    'too_large',
    `This conversation is too large for a case: ${reason} Fork it after an earlier turn, and add the fork.`,
  );
}
