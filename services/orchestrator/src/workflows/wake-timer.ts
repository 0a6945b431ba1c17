import { Injectable } from '@nestjs/common';
import { Config } from '#config';

/** One timer for the earliest wait that this replica knows of. Later ones are only rows. */
@Injectable()
export class WakeTimer {
  onTime?: () => void;
  private timer?: NodeJS.Timeout;
  private dueAt = Infinity;

  constructor(private readonly config: Config) {}

  setNoLaterThan(time: Date): void {
    const delayMs = time.getTime() - Date.now();
    // The regular look at the rows finds one that is further off.
    if (time.getTime() >= this.dueAt || delayMs > 2 * this.config.sweepMs) return;
    clearTimeout(this.timer);
    this.dueAt = time.getTime();
    this.timer = setTimeout(
      () => {
        this.dueAt = Infinity;
        this.onTime?.();
      },
      Math.max(delayMs, 0) + 1,
    ).unref();
  }
}
