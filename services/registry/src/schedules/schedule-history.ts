import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { CALL_STATUSES, type CallStatus, type Failure, hasCallEnded, isUnsuccessful } from '#contracts';
import { ReadCallRecords, ReadCalls, ReadTurnOutcomes, type ScheduleRun } from '#contracts';
import { Database, storedFormat } from '#database';
import type { WorkType } from './schedule-body';

export const FAILURE_FORMAT = storedFormat<Failure>();

/** Short, so that a schedule can be read and paused while another service hangs. */
const TIMEOUT = { timeoutMs: 3000 };

export interface RunRow {
  name: string;
  due_at: Date;
  id: string;
  type: WorkType;
  is_started: boolean;
  status: ScheduleRun['status'];
  error: string | null;
}

export interface Outcome {
  status: CallStatus;
  workflow?: string;
  error?: Failure;
}

type Work = Pick<RunRow, 'id' | 'type'>;

const COLUMNS = 'name, due_at, id, type, is_started, status, error';

const PAGE = `
  SELECT ${COLUMNS} FROM schedule_runs WHERE tenant_id = $1 AND name = $2 AND due_at < $3
  ORDER BY due_at DESC LIMIT $4`;

// Two, since the newest may be still to start.
const LATEST = `
  SELECT r.* FROM unnest($2::text[]) AS asked (schedule), LATERAL (
    SELECT ${COLUMNS} FROM schedule_runs WHERE tenant_id = $1 AND name = schedule AND status <> 'skipped'
    ORDER BY due_at DESC LIMIT 2
  ) r ORDER BY due_at DESC`;

const OPEN_STATUSES = CALL_STATUSES.filter((status) => !hasCallEnded(status));
const OPEN = `SELECT ${COLUMNS} FROM schedule_runs WHERE tenant_id = $1 AND name = ANY ($2) AND status = ANY ($3)`;

const NOTE_ENDED = `
  UPDATE schedule_runs SET status = ($4::text[])[array_position($3::uuid[], id)]
  WHERE tenant_id = $1 AND name = ANY ($2) AND id = ANY ($3::uuid[])`;

/** What became of schedules' due times. The service that does the work knows how far that has come. */
@Injectable()
export class ScheduleHistory {
  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
  ) {}

  /** Newest first. */
  page(tenant_id: string, name: string, before: string | undefined, take: number): Promise<RunRow[]> {
    return this.database.query<RunRow>(PAGE, [tenant_id, name, before ?? 'infinity', take]);
  }

  /** The last runs of each schedule that were not skipped, newest first. */
  latest(tenant_id: string, names: string[]): Promise<RunRow[]> {
    return this.database.query<RunRow>(LATEST, [tenant_id, names]);
  }

  /** Those of the schedules that have started work which has not ended. */
  async busyAmong(tenant_id: string, names: string[]): Promise<Set<string>> {
    if (names.length === 0) return new Set();
    const runs = await this.database.query<RunRow>(OPEN, [tenant_id, names, OPEN_STATUSES]);
    const outcomes = await this.outcomesOf(tenant_id, runs);
    const isOpen = ({ id }: RunRow): boolean =>
      OPEN_STATUSES.some((open) => open === outcomes.get(id)?.status);
    const ended = runs.filter((run) => !isOpen(run)).map(({ id }) => id);
    const statuses = ended.map((id) => outcomes.get(id)?.status ?? 'deleted');
    if (ended.length > 0) await this.database.query(NOTE_ENDED, [tenant_id, names, ended, statuses]);
    return new Set(runs.filter(isOpen).map(({ name }) => name));
  }

  /** By id, of the work that exists. */
  async outcomesOf(tenant_id: string, work: Work[]): Promise<Map<string, Outcome>> {
    const calls = work.filter(({ type }) => type === 'call').map(({ id }) => id);
    const turns = work.filter(({ type }) => type !== 'call').map(({ id }) => id);
    const found = await Promise.all([this.readCalls(tenant_id, calls), this.readTurns(tenant_id, turns)]);
    return new Map(found.flat().map(({ id, ...outcome }) => [id, outcome]));
  }

  private async readTurns(tenant_id: string, ids: string[]): Promise<(Outcome & { id: string })[]> {
    if (ids.length === 0) return [];
    return (await this.bus.request(ReadTurnOutcomes, { tenant_id, ids }, TIMEOUT)).outcomes;
  }

  private async readCalls(tenant_id: string, ids: string[]): Promise<(Outcome & { id: string })[]> {
    if (ids.length === 0) return [];
    const { calls } = await this.bus.request(ReadCalls, { tenant_id, ids }, TIMEOUT);
    const failed = calls.filter(({ status }) => isUnsuccessful(status)).map(({ id }) => id);
    const { records } =
      failed.length > 0
        ? await this.bus.request(ReadCallRecords, { tenant_id, ids: failed }, TIMEOUT)
        : { records: [] };
    const errors = new Map(records.map(({ call }) => [call.id, call.error]));
    return calls.map(({ id, status }) => ({ id, status, error: errors.get(id) }));
  }
}
