import { Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { StopGeneration } from '#contracts';
import { Database } from '#database';
import { Lifecycle } from '#runtime';
import { Log } from '#telemetry';

const RENEWALS_PER_LEASE = 4;

// A row that is locked is being stopped or ended, and waiting for it could deadlock with that commit.
const RENEW = `
  WITH renewed AS (
    UPDATE generations SET lease_until = now() + $2::int * interval '1 ms'
    WHERE id = ANY (ARRAY(SELECT id FROM generations WHERE id = ANY ($1::uuid[]) AND NOT stopped FOR UPDATE SKIP LOCKED))
    RETURNING id
  )
  SELECT id, id IN (TABLE renewed) AS renewed FROM generations WHERE id = ANY ($1) AND NOT stopped`;

const CLAIM = `
  UPDATE generations SET lease_until = now() + $2::int * interval '1 ms'
  WHERE id = ANY (ARRAY(
    SELECT id FROM generations WHERE lease_until < now() AND id <> ALL ($1::uuid[]) LIMIT $3 FOR UPDATE SKIP LOCKED))
  RETURNING id, tenant_id, conversation_id`;

export interface ExpiredLease {
  id: string;
  tenant_id: string;
  conversation_id: string;
}

export class Lease {
  private readonly controller = new AbortController();
  /** Aborts when the generation is no longer wanted, or has been given up for lost. */
  readonly signal = this.controller.signal;

  constructor(
    readonly id: string,
    public validUntil: number,
  ) {}

  /** While it is not, another replica may already be generating the same answer. */
  get isCertain(): boolean {
    return Date.now() < this.validUntil;
  }

  stop(): void {
    this.controller.abort();
  }
}

/** Tells a slow generation from one whose process has died. */
@Injectable()
export class Leases implements OnModuleInit, OnModuleDestroy {
  private readonly held = new Map<string, Lease>();
  private readonly leaseMs: number;
  // Not a lifecycle job, because renewal must go on while the service drains.
  private renewal?: NodeJS.Timeout;
  private isRenewing = false;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
    private readonly bus: Bus,
    private readonly lifecycle: Lifecycle,
    config: Config,
  ) {
    this.leaseMs = config.leaseMs;
  }

  onModuleInit(): void {
    this.renewal = setInterval(() => void this.renew(), this.leaseMs / RENEWALS_PER_LEASE).unref();
    this.bus.listen(StopGeneration, '*', (_, id) => this.held.get(id)?.stop());
    this.lifecycle.stopping.addEventListener('abort', () => this.held.forEach((lease) => lease.stop()));
  }

  /** Stops a generation, in whichever replica it runs. */
  stop(id: string): void {
    const lease = this.held.get(id);
    if (lease) lease.stop();
    else this.bus.broadcast(StopGeneration, id, {});
  }

  /** The lease was written no earlier than `since`. */
  async hold(id: string, since: Date, work: (lease: Lease) => Promise<void>): Promise<void> {
    const lease = new Lease(id, since.getTime() + this.leaseMs);
    this.held.set(id, lease);
    try {
      await work(lease);
    } finally {
      this.held.delete(id);
    }
  }

  claimExpired(limit: number): Promise<ExpiredLease[]> {
    const own = [...this.held.keys()];
    return this.database.query<ExpiredLease>(CLAIM, [own, this.leaseMs, limit]);
  }

  onModuleDestroy(): void {
    clearInterval(this.renewal);
  }

  private async renew(): Promise<void> {
    if (this.isRenewing || this.held.size === 0) return;
    this.isRenewing = true;
    const leases = new Map(this.held);
    const validUntil = Date.now() + this.leaseMs;
    try {
      const wanted = await this.database.query<{ id: string; renewed: boolean }>(RENEW, [
        [...leases.keys()],
        this.leaseMs,
      ]);
      for (const { id, renewed } of wanted) {
        const lease = leases.get(id);
        if (lease && renewed) lease.validUntil = validUntil;
        leases.delete(id);
      }
      for (const unwanted of leases.values()) unwanted.stop();
    } catch (error) {
      this.log.warn({ err: error }, 'Could not renew the leases of generations');
    } finally {
      this.isRenewing = false;
    }
  }
}
