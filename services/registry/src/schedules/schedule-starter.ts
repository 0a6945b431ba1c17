import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { AdmitRequest, type Caller, CreateCall, CreateTurn, CreateWorkflowRun, derivedId } from '#contracts';
import { isOutage, ToolbusError, type WorkContext } from '#contracts';
import type { JsonObject } from '#json';
import { Tracing } from '#telemetry';
import { Versions } from '../definitions/versions';
import { TENANT_CONTEXT_COLUMNS, tenantContextOf, type TenantContextRow } from '../plans/tenant-context';
import { ByteLimit, MIB } from '../storage/byte-limit';
import { Transactions } from '../storage/transactions';
import type { ScheduleBody } from './schedule-body';
import { ScheduleHistory } from './schedule-history';
import type { Claim, DueRun, StartResult } from './schedule-timers';

const TENANT_CONTEXT = `
  SELECT ${TENANT_CONTEXT_COLUMNS} FROM tenants t JOIN plans p ON p.name = t.plan
  WHERE t.id = $1 AND t.deleted_at IS NULL`;

// A schedule that was deleted and saved again has the name and the version of a claimed run, but not its row.
const KEPT_RUNS = `
  SELECT name, version FROM schedule_runs WHERE tenant_id = $1 AND name = ANY ($2) AND id = ANY ($3::uuid[])`;

const RETRY_MS = { shortest: 500, longest: 5000 };
/** How long a start waits for room under a rate limit. */
const RATE_PATIENCE_MS = 120_000;

const STARTED: StartResult = { status: 'running' };
const OVERLAPS = skipped('overlap', 'The run before it had not ended.');
const MISSED = skipped(
  'missed',
  'It could not be started before the next due time, or before the schedule was paused.',
);
const DELETED: StartResult = {
  status: 'failed',
  error: { code: 'not_found', message: 'The schedule or its tenant has been deleted.' },
};

/** Starts the work of due times, as a client would. A request's id makes a second try find the first one's work. */
@Injectable()
export class ScheduleStarter {
  constructor(
    private readonly transactions: Transactions,
    private readonly history: ScheduleHistory,
    private readonly bus: Bus,
    private readonly tracing: Tracing,
  ) {}

  /** Gives the results by the schedule's name. */
  async startAll({ tenant_id, runs }: Claim): Promise<Map<string, StartResult>> {
    const { context, schedules } = await this.read(tenant_id, runs);
    // Calls are apart from the rest, so that an outage of one service holds up only its own work.
    const groups = [runs.filter(({ type }) => type === 'call'), runs.filter(({ type }) => type !== 'call')];
    const results = await Promise.all(
      groups.map(async (group) => {
        const decided = await this.decide(tenant_id, group, schedules);
        return Promise.all(
          group.map(async (run, index): Promise<[string, StartResult]> => {
            const schedule = schedules.get(run.name);
            if (!context || !schedule) return [run.name, DELETED];
            return [run.name, decided[index] ?? (await this.start(context, run, schedule))];
          }),
        );
      }),
    );
    return new Map(results.flat());
  }

  private read(
    tenant_id: string,
    runs: DueRun[],
  ): Promise<{ context?: WorkContext; schedules: Map<string, ScheduleBody> }> {
    return this.transactions.read(tenant_id, async (rows) => {
      const [tenant] = await rows.manager.query<TenantContextRow[]>(TENANT_CONTEXT, [tenant_id]);
      const kept = await rows.manager.query<Pick<DueRun, 'name' | 'version'>[]>(KEPT_RUNS, [
        tenant_id,
        runs.map(({ name }) => name),
        runs.map(({ id }) => id),
      ]);
      const limit = new ByteLimit(32 * MIB, 'The schedules of one batch are too large.');
      const versions = await new Versions<ScheduleBody>(rows, 'schedule').numbered(kept, limit);
      return {
        context: tenant && tenantContextOf(tenant_id, tenant),
        schedules: new Map(versions.map(({ name, body }) => [name, body])),
      };
    });
  }

  /** Gives the result of each run that is not to be started now. */
  private async decide(
    tenant_id: string,
    runs: DueRun[],
    schedules: Map<string, ScheduleBody>,
  ): Promise<(StartResult | undefined)[]> {
    const retried = runs.filter(({ is_retry }) => is_retry);
    const exclusive = runs.map(({ name }) => name).filter((name) => schedules.get(name)?.overlap === 'skip');
    try {
      const started = await this.history.outcomesOf(tenant_id, retried);
      const busy = await this.history.busyAmong(tenant_id, exclusive);
      return runs.map(({ id, name, is_retry, next_in_ms }) => {
        if (started.has(id)) return STARTED;
        if (is_retry && (next_in_ms ?? 0) <= 0) return MISSED;
        return busy.has(name) ? OVERLAPS : undefined;
      });
    } catch (error) {
      if (isOutage(error)) return runs.map(afterOutage);
      throw error;
    }
  }

  private async start(context: WorkContext, run: DueRun, schedule: ScheduleBody): Promise<StartResult> {
    const attributes = {
      'toolbus.schedule.name': run.name,
      'toolbus.schedule.due_at': run.due_at.toISOString(),
    };
    try {
      await this.tracing.inSpan(`schedule ${run.name}`, { attributes }, () =>
        this.request(context, run, schedule),
      );
      return STARTED;
    } catch (error) {
      if (!(error instanceof ToolbusError)) throw error;
      return isOutage(error) ? afterOutage(run) : afterRefusal(run, error);
    }
  }

  private async request(
    context: WorkContext,
    { id, name }: DueRun,
    { workflow, agent, tool, input, variables, user }: ScheduleBody,
  ): Promise<unknown> {
    const { tenant_id } = context;
    const { requests_per_minute } = context.limits;
    if (requests_per_minute !== undefined)
      await this.bus.request(AdmitRequest, { tenant_id, requests_per_minute });

    const key_id = derivedId(tenant_id, 'schedule', name);
    const caller: Caller = { ...context, user, schedule: name, key_id, scopes: ['run'] };
    const request = { request_id: id, fingerprint: id, caller, params: {}, query: {} };
    const common = { variables, user, wait: false };
    if (agent !== undefined)
      return this.bus.request(CreateTurn, { ...request, body: { ...common, agent, input: input as string } });
    const values = input as JsonObject | undefined;
    return workflow === undefined
      ? this.bus.request(CreateCall, { ...request, body: { ...common, tool: tool!, arguments: values } })
      : this.bus.request(CreateWorkflowRun, { ...request, body: { ...common, workflow, input: values } });
  }
}

function skipped(code: string, message: string): StartResult {
  return { status: 'skipped', error: { code, message } };
}

function afterOutage({ age_ms }: DueRun): StartResult {
  return { status: 'starting', retryInMs: Math.min(RETRY_MS.shortest + age_ms / 20, RETRY_MS.longest) };
}

function afterRefusal({ age_ms, next_in_ms }: DueRun, { code, message, extras }: ToolbusError): StartResult {
  const retryInMs = Math.max(extras.retry_after_ms ?? 0, RETRY_MS.shortest);
  const timeLeft = Math.min(RATE_PATIENCE_MS - age_ms, (next_in_ms ?? 0) - RETRY_MS.shortest);
  if (code === 'rate_limited' && retryInMs < timeLeft) return { status: 'starting', retryInMs };
  return { status: 'failed', error: { code, message } };
}
