import { Injectable } from '@nestjs/common';
import { type Caller, conversationOpenedBy, isOutage, notFound, type PageOf } from '#contracts';
import { type Schedule, type ScheduleRun, Timestamp } from '#contracts';
import { Database } from '#database';
import type { Asked } from '../definitions/definitions.controller';
import { type Paging, readPage } from '../storage/paging';
import { cronInWords } from './cron-in-words';
import { FAILURE_FORMAT, type Outcome, type RunRow, ScheduleHistory } from './schedule-history';

const NEXT_TIMES = 'SELECT name, next_at FROM schedule_timers WHERE tenant_id = $1 AND name = ANY ($2)';

/** What a client is told of a schedule beside its definition. */
@Injectable()
export class ScheduleProgress {
  constructor(
    private readonly database: Database,
    private readonly history: ScheduleHistory,
  ) {}

  async present({ tenant_id, scopes }: Caller, schedules: Schedule[], asked: Asked): Promise<Schedule[]> {
    if (asked === 'history') return schedules;
    const names = schedules.map(({ name }) => name);
    const nextTimes = await this.nextTimes(tenant_id, names);
    const latest = scopes.includes('read') ? await this.history.latest(tenant_id, names) : [];
    const runs = await this.asTheyStand(tenant_id, latest);
    return schedules.map((schedule) => ({
      ...schedule,
      in_words: cronInWords(schedule.cron),
      next_at: nextTimes.get(schedule.name)?.toISOString() ?? null,
      last_run: runs.find(
        ({ status }, index) => latest[index]!.name === schedule.name && status !== 'starting',
      ),
    }));
  }

  async listRuns(tenant_id: string, name: string, paging: Paging): Promise<PageOf<ScheduleRun>> {
    if (!(await this.nextTimes(tenant_id, [name])).has(name)) throw notFound('schedule', name);
    const page = await readPage(paging, {
      position: Timestamp,
      positionOf: ({ due_at }: RunRow) => due_at.toISOString(),
      fetch: (before, take) => this.history.page(tenant_id, name, before, take),
    });
    return { ...page, data: await this.asTheyStand(tenant_id, page.data) };
  }

  private async nextTimes(tenant_id: string, names: string[]): Promise<Map<string, Date | null>> {
    const rows = await this.database.query<{ name: string; next_at: Date | null }>(NEXT_TIMES, [
      tenant_id,
      names,
    ]);
    return new Map(rows.map(({ name, next_at }) => [name, next_at]));
  }

  /** While a service is away, they are given as they were last seen. */
  private async asTheyStand(tenant_id: string, rows: RunRow[]): Promise<ScheduleRun[]> {
    // Also those that are not known to have started, since a request that timed out may have arrived.
    const outcomes = await this.history.outcomesOf(tenant_id, rows).catch((error: unknown) => {
      if (isOutage(error)) return undefined;
      throw error;
    });
    return rows.map((row) => runOf(row, outcomes));
  }
}

function runOf(row: RunRow, outcomes?: Map<string, Outcome>): ScheduleRun {
  const { id, type, status, error } = row;
  const run = { due_at: row.due_at.toISOString(), type, status };
  const outcome = outcomes?.get(id);
  if (!outcome && !row.is_started) return { ...run, error: error ? FAILURE_FORMAT.read(error) : undefined };
  if (!outcome && outcomes) return { ...run, status: 'deleted' };
  return { ...run, id, conversation_id: type === 'call' ? undefined : conversationOpenedBy(id), ...outcome };
}
