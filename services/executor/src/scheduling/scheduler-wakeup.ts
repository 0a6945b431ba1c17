import { EventEmitter } from 'node:events';

/** A call that is due later than this is left to the scheduler's poll. */
const MAX_TIMER_MS = 5000;

/** Tells the scheduler that a queued call may be able to start. Its poll would find the call too, only later. */
export class SchedulerWakeup extends EventEmitter<{ wake: [] }> {
  wake(): void {
    this.emit('wake');
  }

  wakeIn(delayMs = 0): void {
    if (delayMs === 0) this.wake();
    // Timers can fire a millisecond early.
    else if (delayMs <= MAX_TIMER_MS) setTimeout(() => this.wake(), delayMs + 2).unref();
  }
}
