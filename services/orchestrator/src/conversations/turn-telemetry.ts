import { Injectable } from '@nestjs/common';
import type { Turn } from '#contracts';
import { Metrics, Tracing } from '#telemetry';
import type { QueuedTurn } from '../machine/state';

/** A turn may outlive any process, so it is counted, and its span is made, in the one commit that ends it. */
@Injectable()
export class TurnTelemetry {
  private readonly ended;
  private readonly durations;

  constructor(
    private readonly tracing: Tracing,
    metrics: Metrics,
  ) {
    this.ended = metrics.counter('toolbus_turns_total', 'Turns that have ended.', ['kind', 'status']);
    this.durations = metrics.durations(
      'toolbus_turn_duration_seconds',
      'From acceptance to end, with every wait.',
      ['kind'],
    );
    for (const kind of ['agent', 'workflow'])
      for (const status of ['completed', 'failed', 'cancelled']) this.ended.inc({ kind, status }, 0);
  }

  record(turn: Turn, { traceparent, parentTraceparent }: QueuedTurn, end: Date): void {
    const kind = turn.workflow && !turn.agent ? 'workflow' : 'agent';
    const start = new Date(turn.created_at);
    // A test that fails is no reason for an alert.
    if (!turn.suite_run_id) {
      this.ended.inc({ kind, status: turn.status });
      this.durations.observe({ kind }, end.getTime() - start.getTime(), traceparent);
    }
    if (!this.tracing.isExporting) return;

    const operation = `invoke_${kind}`;
    const code = turn.status === 'failed' ? turn.error?.code : undefined;
    this.tracing.recordSpan([operation, turn.agent ?? turn.workflow?.name].join(' ').trim(), {
      traceparent,
      parent: parentTraceparent,
      start,
      end,
      // The error's own message can quote what a model or an endpoint has said.
      error: code === undefined ? undefined : { code, message: code },
      attributes: {
        'gen_ai.operation.name': operation,
        'gen_ai.agent.name': turn.agent ?? undefined,
        'gen_ai.conversation.id': turn.conversation_id,
        'toolbus.turn.id': turn.id,
        'toolbus.turn.status': turn.status,
        'toolbus.turn.stop_reason': turn.stop_reason ?? undefined,
      },
    });
  }
}
