import { Injectable } from '@nestjs/common';
import { Bus } from '#bus';
import { ConversationFeed, NestedChanged, TrialChanged, TurnSettled } from '#contracts';
import { Lifecycle } from '#runtime';
import { ExecutorClient } from '../calls/executor-client';
import { GenerationRunner, type ReportGeneration } from '../generation/generation-runner';
import { jobOf } from '../generation/job';
import { Leases } from '../generation/leases';
import type { Change } from '../machine/change';
import { WakeTimer } from '../workflows/wake-timer';
import { TurnTelemetry } from './turn-telemetry';

/** Each listener would get a copy of anything larger, so it is told to read it instead. */
const BROADCAST_BYTES = 256 * 1024;

/** Does what a change has asked for, once it has committed. */
@Injectable()
export class Effects {
  constructor(
    private readonly bus: Bus,
    private readonly executor: ExecutorClient,
    private readonly generations: GenerationRunner,
    private readonly leases: Leases,
    private readonly telemetry: TurnTelemetry,
    private readonly wakeTimer: WakeTimer,
    private readonly lifecycle: Lifecycle,
  ) {}

  /** Waits for nothing. `report` takes the outcome of each generation that it starts. */
  perform(change: Change, report: ReportGeneration): void {
    const { bus, lifecycle } = this;
    this.hint(change);
    for (const effect of change.effects) {
      switch (effect.type) {
        case 'broadcast_events':
          this.broadcastEvents(change);
          break;
        case 'send_call':
          lifecycle.track(this.executor.send(effect.order, effect.traceparent, effect.bytes));
          break;
        case 'withdraw_call':
          lifecycle.track(this.executor.withdraw(change.payloads, effect.call));
          break;
        case 'start_generation':
          lifecycle.track(this.generations.run(jobOf(change, effect.generation), change.now, report));
          break;
        case 'stop_generation':
          this.leases.stop(effect.id);
          break;
        case 'report_finished_turn':
          bus.broadcast(
            TurnSettled,
            effect.turn.id,
            effect.bytes <= BROADCAST_BYTES ? { turn: effect.turn } : {},
          );
          this.telemetry.record(effect.turn, effect.source, change.now);
          break;
        case 'report_waiting_turn':
          bus.broadcast(TurnSettled, effect.turnId, {});
          break;
        case 'wake_at':
          this.wakeTimer.setNoLaterThan(new Date(effect.time));
          break;
        case 'notify_trial':
          lifecycle.track(
            bus.publish(TrialChanged, {
              tenant_id: change.state.context.tenant_id,
              trial_id: effect.trialId,
            }),
          );
          break;
        case 'notify_parent':
          lifecycle.track(
            bus.publish(NestedChanged, { tenant_id: change.state.context.tenant_id, call_id: effect.callId }),
          );
      }
    }
  }

  /** The turn of an agent that is a workflow is a run as well. */
  private hint({ state: { context, kind, turn }, effects }: Change): void {
    if (kind !== 'run') this.bus.hint(context.tenant_id, 'conversations');
    const hasEndedRun = effects.some(
      (effect) => effect.type === 'report_finished_turn' && effect.turn.workflow,
    );
    if (kind === 'run' || turn?.run || hasEndedRun) this.bus.hint(context.tenant_id, 'workflow_runs');
  }

  private broadcastEvents({ state, events, eventRows }: Change): void {
    const isSmall = eventRows.reduce((sum, { bytes }) => sum + bytes, 0) <= BROADCAST_BYTES;
    const feed = isSmall
      ? { events }
      : { events: events.filter((event) => !('id' in event)), read_up_to: state.lastEventId };
    this.bus.broadcast(ConversationFeed, state.id, feed);
  }
}
