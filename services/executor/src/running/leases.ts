import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Log } from '#telemetry';
import { DueCalls } from '../storage/due-calls';

const RENEWALS_PER_LEASE = 4;

/** Keeps this replica's leases alive. It has its own timer because it must go on while the replica drains. */
@Injectable()
export class Leases {
  /** The call's id for each lease. */
  private readonly calls = new Map<string, string>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly dueCalls: DueCalls,
    private readonly config: Config,
    private readonly log: Log,
  ) {}

  held(): string[] {
    return [...this.calls.keys()];
  }

  hold(lease: string, callId: string): void {
    this.calls.set(lease, callId);
    this.schedule();
  }

  drop(lease: string): void {
    this.calls.delete(lease);
  }

  /** Renews one lease now, and says whether it was still held. */
  async confirm(lease: string, callId: string): Promise<boolean> {
    return (await this.dueCalls.renew(new Map([[lease, callId]]))).length > 0;
  }

  private schedule(): void {
    if (this.calls.size === 0) return;
    this.timer ??= setTimeout(() => void this.renew(), this.config.leaseMs / RENEWALS_PER_LEASE).unref();
  }

  private async renew(): Promise<void> {
    try {
      if (this.calls.size > 0) await this.dueCalls.renew(this.calls);
    } catch (error) {
      this.log.warn({ reason: (error as Error).message }, 'Could not renew the leases of running calls');
    }
    this.timer = undefined;
    this.schedule();
  }
}
