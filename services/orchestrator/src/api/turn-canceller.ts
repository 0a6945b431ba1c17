import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type Caller, maySeeWorkOf, notFound, type Turn } from '#contracts';
import { ExecutorClient } from '../calls/executor-client';
import { Conversations } from '../conversations/conversations';
import { unblockCancelledCalls } from '../machine/call-update';
import { cancelTurn } from '../machine/stop-work';
import { TurnRows } from '../storage/turn-rows';
import { mayOpen, requireAccess, requireNoNestedTest } from './access';
import { TurnReader } from './turn-reader';

/** A live generation stops within the first of these. One whose process has died takes until its lease ends. */
const PAUSES_MS = [10, 30, 100, 300, 1000, 2000];

@Injectable()
export class TurnCanceller {
  constructor(
    private readonly conversations: Conversations,
    private readonly turns: TurnRows,
    private readonly reader: TurnReader,
    private readonly executor: ExecutorClient,
  ) {}

  async cancel(caller: Caller, turnId: string): Promise<Turn> {
    const tenantId = caller.tenant_id;
    const record = await this.turns.findRecord(tenantId, turnId);
    if (!record || !mayOpen(caller, record.conversationId)) throw notFound('turn', turnId);
    const { id } = record;
    const key = { tenantId, id: record.conversationId };
    const { payloads, withdrawn } = await this.conversations.change(
      key,
      (change) => {
        if (!maySeeWorkOf(caller, change.state.context.user)) throw notFound('turn', turnId);
        requireAccess(caller, change.state);
        requireNoNestedTest(change.state, 'cancelled');
        return cancelTurn(change, id);
      },
      ({ state, payloads }) => ({
        payloads,
        withdrawn: state.calls.filter((call) => call.withdrawn && call.turnId === id),
      }),
    );

    if (withdrawn.length > 0) {
      // The reply waits for the withdrawals, so that they do not hold back the client's next turn.
      await Promise.all(withdrawn.map((call) => this.executor.withdraw(payloads, call)));
      const statuses = await this.executor.readStatuses(tenantId, withdrawn);
      const unsent = statuses.filter(({ status }) => status === 'cancelled').map((call) => call.id);
      await this.conversations.change(key, (change) => unblockCancelledCalls(change, unsent));
    }
    for (const pauseMs of PAUSES_MS) {
      if ((await this.turns.findRecord(tenantId, id))?.checkpoint) break;
      await sleep(pauseMs);
    }
    return this.reader.get(caller, id);
  }
}
