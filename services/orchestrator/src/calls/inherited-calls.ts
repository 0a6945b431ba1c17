import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { hasCallEnded, isOutage, SynthesizeCall } from '#contracts';
import { Files } from '../files/files';
import type { Change } from '../machine/change';
import { applyInheritedErasure, applyInheritedResult } from '../machine/fork';
import type { InheritedCall } from '../machine/state';
import { possibleFileIds } from '../messages/file-ids';
import { ConversationRows } from '../storage/conversation-rows';
import { ExecutorClient } from './executor-client';

const TIMEOUT = { timeoutMs: 2000 };

/** A call's updates go to the conversation that made it. A fork therefore asks for them, before each of its turns. */
@Injectable()
export class InheritedCalls {
  constructor(
    private readonly rows: ConversationRows,
    private readonly executor: ExecutorClient,
    private readonly bus: Bus,
    private readonly files: Files,
  ) {}

  async catchUp(change: Change): Promise<void> {
    const { inheritedCalls } = change.state;
    try {
      if (inheritedCalls) await this.applyResults(change, inheritedCalls);
    } catch (error) {
      // Turns are accepted during an outage. Until the next one, the model knows the calls as still running.
      if (!isOutage(error)) throw error;
    }
  }

  private async applyResults(change: Change, inherited: InheritedCall[]): Promise<void> {
    const { tenant_id } = change.state.context;
    // Read first: a call that is open here, and that the executor then lacks, is on its way and not erased.
    const stillOpen = await this.openInOriginals(tenant_id, inherited);
    const statuses = await this.executor.readStatuses(tenant_id, inherited, TIMEOUT.timeoutMs);
    const ended = statuses.filter(({ status }) => hasCallEnded(status));
    const records = await this.executor.readRecords(tenant_id, ended, TIMEOUT.timeoutMs);
    for (const each of inherited) {
      const record = records.find(({ call }) => call.id === each.id);
      if (record) {
        const synthesis = await this.bus.request(SynthesizeCall, record, TIMEOUT);
        const ids = [...(synthesis.files ?? []).map(({ id }) => id), ...possibleFileIds(synthesis.variables)];
        await this.files.attach({ tenant_id, conversation_id: each.conversationId }, ids, change.state.id);
        await applyInheritedResult(change, each, record.call, synthesis);
      } else if (!stillOpen.has(each.id) && !statuses.some(({ id }) => id === each.id))
        applyInheritedErasure(change, each);
    }
  }

  private async openInOriginals(tenantId: string, inherited: InheritedCall[]): Promise<Set<string>> {
    const ids = new Set(inherited.map(({ conversationId }) => conversationId));
    const originals = await Promise.all([...ids].map((id) => this.rows.find({ tenantId, id })));
    return new Set(originals.flatMap((original) => original?.state.calls.map(({ id }) => id) ?? []));
  }
}
