import { Injectable } from '@nestjs/common';
import { type Call, type CallRecord, conversationOpenedBy, derivedId, hasCallEnded } from '#contracts';
import { LIMITS, type Turn } from '#contracts';
import { ExecutorClient } from '../calls/executor-client';
import { jsonBytes } from '../machine/payloads';
import type { Conversation, ConversationState } from '../machine/state';
import type { HistoryMessage } from '../messages/history-message';
import { callsIn } from '../messages/message';
import { ConversationRows } from '../storage/conversation-rows';
import { EventRows } from '../storage/event-rows';
import { Histories } from '../storage/histories';
import { TurnRows } from '../storage/turn-rows';
import { notRecordable, type PastCall, type PastTurn, tooLongToRecord, type Transcript } from './transcript';

/** More than a case can hold, since each call's record repeats the variables. */
const MAX_READ_BYTES = 64 * 1024 * 1024;
/** Follow-ups, and the calls of workflows, take no place in a case. */
const MAX_TURNS_AND_CALLS = 5 * LIMITS.resultsPerCase;

/** A turn as its events tell it. */
interface ListedTurn extends Omit<PastTurn, 'variables' | 'calls'> {
  calls: (Pick<PastCall, 'given' | 'isConcurrent'> & { id: string })[];
}

/** Bounds what one transcript holds in memory. */
class Budget {
  private bytes = 0;
  private items = 0;

  spend(value: unknown, items = 0): void {
    if ((this.bytes += jsonBytes(value)) > MAX_READ_BYTES)
      throw tooLongToRecord(`its messages, calls and variables take over ${MAX_READ_BYTES} bytes.`);
    if ((this.items += items) > MAX_TURNS_AND_CALLS)
      throw tooLongToRecord(`it has over ${MAX_TURNS_AND_CALLS} turns and calls.`);
  }
}

@Injectable()
export class TranscriptReader {
  constructor(
    private readonly conversations: ConversationRows,
    private readonly events: EventRows,
    private readonly turns: TurnRows,
    private readonly histories: Histories,
    private readonly executor: ExecutorClient,
  ) {}

  async read(conversation: Conversation): Promise<Transcript> {
    const { state } = conversation;
    const budget = new Budget();
    const history: HistoryMessage[] = [];
    for await (const entries of this.histories.between(state.id, 0, state.messageCount)) {
      budget.spend(entries);
      history.push(...entries.map(({ message }) => message));
    }
    const turns = await this.load(conversation, await this.list(state), budget);
    for (let { forkedFrom } = state; forkedFrom !== undefined;) {
      const parent = await this.find(state, forkedFrom);
      if (!parent) throw notRecordable('the one that it was forked from has been deleted, with its calls.');
      turns.unshift(...(await this.load(parent, takenOver(await this.list(parent.state), history), budget)));
      forkedFrom = parent.state.forkedFrom;
    }
    return { history, turns };
  }

  private async find({ context }: ConversationState, id: string): Promise<Conversation | undefined> {
    const found = await this.conversations.find({ tenantId: context.tenant_id, id });
    return found?.state.deletion ? undefined : found;
  }

  /** Leaves out the turns that were cancelled in the queue. */
  private async list(state: ConversationState): Promise<ListedTurn[]> {
    const turns = new Map<string, ListedTurn>();
    const openCalls = new Set<string>();
    for (let [after, hasMore] = [0, true]; hasMore;) {
      const { events, more } = await this.events.after(state, after);
      for (const { name, turn_id: id, data } of events) {
        const [turn, view, call] = [turns.get(id), data as unknown as Turn, data as unknown as Call];
        if (name === 'turn.started') {
          const { agent, conversation_id, created_at } = view;
          const isOpening = id === state.openingTurnId;
          turns.set(id, { id, agent, conversation_id, created_at, isOpening, isCutShort: true, calls: [] });
        } else if (name === 'turn.finished' && turn) {
          if (view.tool_calls)
            throw notRecordable('it handed calls back to its client, for tools of its own.');
          turn.isCutShort = view.status !== 'completed' || view.stop_reason === 'interrupted';
          turn.workflow = view.workflow;
        } else if (name === 'call.started' && turn) {
          const isConcurrent = turn.calls.some((other) => openCalls.has(other.id));
          turn.calls.push({ id: call.id, given: call.arguments, isConcurrent });
          openCalls.add(call.id);
        } else if (name === 'call.finished') openCalls.delete(call.id);
      }
      [after, hasMore] = [events.at(-1)?.id ?? after, more];
    }
    return [...turns.values()];
  }

  private async load(
    { state, payloads }: Conversation,
    listed: ListedTurn[],
    budget: Budget,
  ): Promise<PastTurn[]> {
    const tenantId = state.context.tenant_id;
    const wanted = listed.flatMap(({ calls }) => calls);
    budget.spend(null, listed.length + wanted.length);
    const records = await this.readRecords(tenantId, wanted, budget);
    const turns: PastTurn[] = [];
    for (const turn of listed) {
      const { checkpoint = state, options } = (await this.turns.findRecord(tenantId, turn.id)) ?? {};
      const variables = await payloads.read(checkpoint.variables);
      const toolChoice = options?.toolChoice && (await payloads.read(options.toolChoice));
      const outputSchema = options?.outputSchema && (await payloads.read(options.outputSchema));
      budget.spend([toolChoice ?? null, outputSchema ?? null]);
      const calls = turn.calls.map(async ({ id, ...call }): Promise<PastCall> => {
        const inner = await this.find(state, conversationOpenedBy(derivedId(id, 'nested')));
        const nested = inner && (await this.load(inner, await this.list(inner.state), budget));
        return { ...call, record: records.get(id)!, nested };
      });
      turns.push({ ...turn, variables, toolChoice, outputSchema, calls: await Promise.all(calls) });
    }
    return turns;
  }

  private async readRecords(
    tenantId: string,
    calls: { id: string }[],
    budget: Budget,
  ): Promise<Map<string, CallRecord>> {
    const records = new Map<string, CallRecord>();
    for (let left = calls; left.length > 0; left = left.filter(({ id }) => !records.has(id))) {
      const batch = await this.executor.readRecords(tenantId, left.slice(0, LIMITS.pageSize));
      if (batch.length === 0) throw notRecordable(`its call ${left[0]!.id} is no longer stored.`);
      const open = batch.find(({ call }) => !hasCallEnded(call.status))?.call;
      if (open)
        throw notRecordable(`its call ${open.id} is still ${open.status}. Wait for it, or cancel it.`);
      budget.spend(batch);
      for (const record of batch) records.set(record.call.id, record);
    }
    return records;
  }
}

/** Of an ancestor's turns, as much as a fork's history holds. */
function takenOver(turns: ListedTurn[], history: HistoryMessage[]): ListedTurn[] {
  const ids = new Set(
    history.flatMap(({ turnId, parts }) => [
      turnId,
      ...callsIn<(typeof parts)[number]>(parts).map(({ id }) => id),
    ]),
  );
  const last = turns.findLastIndex(({ id, isOpening }) => isOpening || ids.has(id));
  return turns.slice(0, last + 1).map((turn) => {
    if (turn.isOpening || turn.workflow) return turn;
    const calls = turn.calls.filter(({ id }) => ids.has(id));
    return { ...turn, calls, isCutShort: turn.isCutShort || calls.length < turn.calls.length };
  });
}
