import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Attempt, CALL_STATUSES, hasCallEnded } from '#contracts';
import { Database } from '#database';
import { backlogReadings, Metrics, type Reading } from '#telemetry';
import type { StoredCall } from '../calls/stored-call';
import { WITH_QUEUES } from '../storage/due-calls';

/** Counts what a committed change did. Only one replica's write succeeds, so nothing is counted twice. */
@Injectable()
export class CallMetrics {
  private readonly calls;
  private readonly errors;
  private readonly retries;
  private readonly repeats;
  private readonly callDurations;
  private readonly attemptDurations;
  private readonly tools;
  private readonly codes;

  constructor(metrics: Metrics) {
    this.calls = metrics.counter('toolbus_calls_total', 'Calls that have ended.', ['tool', 'status']);
    this.errors = metrics.counter('toolbus_failed_attempts_total', 'Attempts without success.', ['code']);
    this.retries = metrics.counter('toolbus_call_retries_total', "Attempts after a call's first.", ['tool']);
    this.repeats = metrics.counter(
      'toolbus_repeated_calls_total',
      'Repeats of earlier calls, which sent nothing.',
      ['tool'],
    );
    this.callDurations = metrics.durations(
      'toolbus_call_duration_seconds',
      'From acceptance to outcome, with every wait.',
      ['tool'],
    );
    this.attemptDurations = metrics.durations('toolbus_attempt_duration_seconds', 'One attempt.', ['tool']);
    this.codes = metrics.labelLimiter();
    // Prometheus sees no increase in a series whose first sample is 1.
    this.tools = metrics.labelLimiter((tool) => {
      for (const status of CALL_STATUSES.filter(hasCallEnded)) this.calls.inc({ tool, status }, 0);
      this.retries.inc({ tool }, 0);
      this.repeats.inc({ tool }, 0);
    });
  }

  record(before: StoredCall | undefined, call: StoredCall): void {
    const { spec, status, progress, createdAt, finishedAt } = call;
    // A name that matches no tool is the model's own text.
    const tool = this.tools.labelOf(spec.tool?.name ?? 'unknown_tool');
    const attempt = progress.attempts.at(-1);
    if (attempt?.finished_at && !before?.progress.attempts[attempt.number - 1]?.finished_at)
      this.recordAttempt(tool, attempt, attempt.finished_at, spec.traceparent);
    if (!finishedAt) return;
    if (spec.repeatOf) return this.repeats.inc({ tool });
    this.calls.inc({ tool, status });
    this.callDurations.observe({ tool }, finishedAt.getTime() - createdAt.getTime(), spec.traceparent);
  }

  /** At its end, because an attempt that has only begun may be undone. */
  private recordAttempt(tool: string, attempt: Attempt, end: string, traceparent: string): void {
    if (attempt.number > 1) this.retries.inc({ tool });
    if (attempt.error) this.errors.inc({ code: this.codes.labelOf(attempt.error.code) });
    this.attemptDurations.observe({ tool }, Date.parse(end) - Date.parse(attempt.started_at), traceparent);
  }
}

/** Counting stops here, so that a scrape costs little even with a huge backlog. */
const MAX_COUNT = 100_000;

// The order keeps the planner to the partial indexes, which hold no finished call.
const GAUGES = `
  ${WITH_QUEUES}, due AS (
    SELECT FROM queues, LATERAL (
      SELECT FROM calls
      WHERE status = 'queued' AND tenant_id = queues.tenant_id AND tool = queues.tool AND due_at <= now()
      ORDER BY due_at LIMIT ${MAX_COUNT}
    ) queue LIMIT ${MAX_COUNT}
  ), open AS (
    SELECT status FROM calls WHERE status IN ('running', 'awaiting_approval', 'awaiting_connection')
    ORDER BY due_at LIMIT ${MAX_COUNT}
  )
  SELECT (SELECT count(*) FROM due)::int AS due,
    (SELECT coalesce(extract(epoch FROM now() - min(due_at)), 0) FROM queues)::float8 AS age,
    count(*) FILTER (WHERE status = 'running')::int AS running,
    count(*) FILTER (WHERE status = 'awaiting_approval')::int AS awaiting_approval,
    count(*) FILTER (WHERE status = 'awaiting_connection')::int AS awaiting_connection
  FROM open`;

type GaugeRow = Record<'due' | 'age' | 'running' | 'awaiting_approval' | 'awaiting_connection', number>;

/** The calls of all replicas that have not ended. One that is backing off is not due, and so is no backlog. */
@Injectable()
export class CallGauges implements OnModuleInit {
  constructor(
    private readonly metrics: Metrics,
    private readonly database: Database,
  ) {}

  onModuleInit(): void {
    this.metrics.readAtScrape('calls', async () =>
      (await this.database.query<GaugeRow>(GAUGES)).flatMap(readingsOf),
    );
  }
}

function readingsOf({ due, age, ...open }: GaugeRow): Reading[] {
  return [
    ...backlogReadings('executor', 'calls', due, age),
    ...Object.entries(open).map(([status, value]): Reading => ({
      gauge: 'toolbus_open_calls',
      labels: { status },
      value,
    })),
  ];
}
