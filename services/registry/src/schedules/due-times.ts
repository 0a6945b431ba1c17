import type { CronExpression } from 'cron-parser';
import { IANAZone } from 'luxon';
import { neverOccurs, parseCron } from './parse-cron';

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const DAY = 1440 * MINUTE;

export interface Timing {
  cron: string;
  time_zone: string;
}

/**
 * The instants at which a cron is due in a zone, in milliseconds. The parser only matches readings of the clock, since
 * it drops some times when given a zone.
 *
 * A cron that is due in every hour follows the clock through a change. Any other is due once for each time that it
 * names: a repeated time on its first pass, and a skipped time when it would have come without the change.
 */
export class DueTimes {
  private readonly expression: CronExpression;
  private readonly zone: IANAZone;

  constructor({ cron, time_zone }: Timing) {
    this.expression = parseCron(cron);
    this.zone = IANAZone.create(time_zone);
  }

  firstAfter(after: number): number {
    for (let from = after; ;) {
      const due = this.estimateAfter(from);
      if (due <= from + DAY) return due;
      from = Math.max(from + DAY, due - DAY);
    }
  }

  /** The last that is later than `after` and no later than `until`. It bisects, since millions may lie between. */
  lastBetween(after: number, until: number): number | undefined {
    let last = this.firstAfter(after);
    if (last > until) return undefined;
    for (let end = until; end - last >= SECOND;) {
      const middle = Math.floor((last + end) / 2);
      const next = this.firstAfter(middle);
      if (next <= end) last = next;
      else end = middle;
    }
    return last;
  }

  /** Exact if it is within a day. A later one may be off by a change of the clock. */
  private estimateAfter(from: number): number {
    const [oldOffset, newOffset] = [this.offsetAt(from - DAY), this.offsetAt(from + DAY)];
    const byOldClock = this.matchAfter(from, oldOffset);
    if (oldOffset === newOffset) return byOldClock;

    const change = this.changeBetween(from - DAY, from + DAY);
    const shift = this.expression.fields.hour.values.length === 24 ? 0 : newOffset - oldOffset;
    const oldClockEnds = change + Math.max(shift, 0);
    const newClockStarts = change + Math.max(-shift, 0);
    const byNewClock = this.matchAfter(Math.max(from, newClockStarts - 1), newOffset);
    return byOldClock < oldClockEnds ? Math.min(byOldClock, byNewClock) : byNewClock;
  }

  private matchAfter(from: number, offset: number): number {
    this.expression.reset(new Date(from + offset));
    try {
      return this.expression.next().getTime() - offset;
    } catch {
      throw neverOccurs();
    }
  }

  /** The first instant that has the offset of `end`. */
  private changeBetween(start: number, end: number): number {
    const offset = this.offsetAt(end);
    let [before, after] = [Math.floor(start / SECOND), Math.floor(end / SECOND)];
    while (after - before > 1) {
      const middle = Math.floor((before + after) / 2);
      if (this.offsetAt(middle * SECOND) === offset) after = middle;
      else before = middle;
    }
    return after * SECOND;
  }

  private offsetAt(instant: number): number {
    return Math.round(this.zone.offset(instant) * MINUTE);
  }
}
