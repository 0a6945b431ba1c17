import { setImmediate } from 'node:timers';
import { setImmediate as nextRound } from 'node:timers/promises';

/** Spreads many pieces of work over rounds of the event loop, which would otherwise all run in one. */
export class RoundAllowance {
  private spent = 0;

  constructor(private readonly perRound: number) {}

  /** Calls `work` in the first round that has some allowance left. It should `spend` before it returns. */
  async whenFree<T>(work: () => T): Promise<T> {
    while (this.spent >= this.perRound) await nextRound();
    return work();
  }

  spend(amount: number): void {
    if (this.spent === 0) setImmediate(() => (this.spent = 0));
    this.spent += amount;
  }
}
