import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { type Call, type Caller, callsWithTexts, hasCallEnded, isOutage, LIMITS, notFound } from '#contracts';
import { isWaitingForPerson, RenderCallTexts, type Turn } from '#contracts';
import { ExecutorClient } from '../calls/executor-client';
import { jsonBytes } from '../machine/payloads';
import { shortenedCall } from '../machine/turn-view';
import { TurnRows } from '../storage/turn-rows';
import { ResumedRuns } from '../workflows/resume/resumed-runs';
import { PermittedWork } from './permitted-work';

const TIMEOUT = { timeoutMs: 2000 };
/** For the calls that have changed since their turn was written. */
const UPDATED_CALLS_BYTES = LIMITS.turnCallsBytes / 2;
const NO_WAIT: Partial<Call> = {
  connector: undefined,
  connect_url: undefined,
  connection_expires_at: undefined,
  pending_approvals: undefined,
  pending_connections: undefined,
};

/** Reads turns, with each call that was open when its turn was written as it stands now. */
@Injectable()
export class TurnReader {
  constructor(
    private readonly rows: TurnRows,
    private readonly executor: ExecutorClient,
    private readonly permitted: PermittedWork,
    private readonly resumed: ResumedRuns,
    private readonly bus: Bus,
  ) {}

  async get(caller: Caller, id: string): Promise<Turn> {
    const turn = await this.rows.find(caller.tenant_id, id);
    if (!turn) throw notFound('turn', id);
    await this.permitted.requireTurn(caller, turn);
    const [current] = await this.withCurrentCalls(caller.tenant_id, [turn]);
    return current as Turn;
  }

  async withCurrentCalls(tenantId: string, turns: Turn[]): Promise<Turn[]> {
    const open = turns.flatMap(({ calls }) => calls.filter(({ status }) => !hasCallEnded(status)));
    const current = new Map<string, Call>();
    try {
      if (open.length > 0) await this.readCalls(tenantId, open, current);
    } catch (error) {
      // A turn stays readable while another service is away, with its calls as they were last reported.
      if (!isOutage(error)) throw error;
    }
    return (await this.resumed.mark(tenantId, turns)).map((turn) => {
      const calls = turn.calls.map((listed) => current.get(listed.id) ?? listed);
      const hasGoneOn = turn.status === 'waiting' && !calls.some(isWaitingForPerson);
      return { ...turn, calls, status: hasGoneOn ? 'running' : turn.status };
    });
  }

  /** Adds them to `current`. One for which there is no room gets only its present status. */
  private async readCalls(tenant_id: string, open: Call[], current: Map<string, Call>): Promise<void> {
    const records = await this.executor.readRecords(tenant_id, open, TIMEOUT.timeoutMs);
    let room = UPDATED_CALLS_BYTES;
    for (const call of await callsWithTexts(records, (payload) =>
      this.bus.request(RenderCallTexts, payload, TIMEOUT),
    )) {
      const bytes = jsonBytes(call);
      const fits = bytes <= room || current.size === 0;
      current.set(call.id, fits ? call : shortenedCall(call, room));
      if (fits) room -= bytes;
    }

    const leftOut = new Map(open.filter(({ id }) => !current.has(id)).map((call) => [call.id, call]));
    if (leftOut.size === 0) return;
    for (const { id, status, awaits_approval: isWaiting } of await this.executor.readStatuses(
      tenant_id,
      [...leftOut.values()],
      TIMEOUT.timeoutMs,
    )) {
      const listed = leftOut.get(id) as Call;
      const output_omitted = hasCallEnded(status) || listed.output_omitted;
      current.set(id, { ...listed, ...(!isWaiting && NO_WAIT), status, output_omitted });
    }
  }
}
