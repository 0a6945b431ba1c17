/** Of the tenant's limit: what one tab may spend on refreshing in a minute, and at once. */
const SHARE = { steady: 1 / 4, burst: 1 / 6 };

/** A token bucket. The server keeps room for people's actions in any case: this spreads the reads over the minute. */
export class RequestAllowance {
  /** Undefined for a tenant without a limit. */
  private perMinute?: number;
  /** When all that was spent will have been earned again. */
  private evenAt = 0;

  setLimit(perMinute: number | undefined): void {
    this.perMinute = perMinute;
  }

  spend(requests: number, now: number): void {
    if (this.perMinute)
      this.evenAt = Math.max(this.evenAt, now) + (requests * 60_000) / (this.perMinute * SHARE.steady);
  }

  /** From when one more request may be made. */
  get freeAt(): number {
    return this.evenAt - (60_000 * SHARE.burst) / SHARE.steady;
  }

  reset(): void {
    this.evenAt = 0;
  }
}
