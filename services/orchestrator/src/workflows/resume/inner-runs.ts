import { Injectable } from '@nestjs/common';
import { conversationOpenedBy, derivedId } from '#contracts';
import { ConversationRows } from '../../storage/conversation-rows';
import { type RunRecord, RunRecords } from '../../storage/run-records';

/** The id of the turn that does a call's work. */
export function nestedTurnIdOf(callId: string): string {
  return derivedId(callId, 'nested');
}

/** Finds the runs that calls to workflows have started. */
@Injectable()
export class InnerRuns {
  constructor(
    private readonly rows: ConversationRows,
    private readonly records: RunRecords,
  ) {}

  /** The last run that one of the calls started, newest first, provided that it can be resumed. */
  async lastOf(
    tenantId: string,
    callIds: string[],
  ): Promise<{ callId: string; record: RunRecord } | undefined> {
    for (const callId of callIds) {
      const turnId = nestedTurnIdOf(callId);
      const state = (await this.rows.find({ tenantId, id: conversationOpenedBy(turnId) }))?.state;
      // Work that was cancelled before its start has no origin.
      if (!state || (!state.origin && !state.deletion)) continue;
      const record = state.kind === 'run' ? await this.records.find(tenantId, turnId) : undefined;
      return record?.isFinished ? { callId, record } : undefined;
    }
    return undefined;
  }
}
