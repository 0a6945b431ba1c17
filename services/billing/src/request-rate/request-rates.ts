import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Bus } from '#bus';
import { Config } from '#config';
import { type AdmitRequest, type AdmitUserRequest, type PayloadOf, ReadUserLimits } from '#contracts';
import { batched, Database, deleteBatchSql } from '#database';
import { Lifecycle } from '#runtime';
import { inGroups } from '../budget/in-groups';
import { rateKeptFree, rateReached, RefusalMetrics } from '../budget/refusals';

type Admission = PayloadOf<typeof AdmitRequest> & { user?: string };

const ADMIT = `
  SELECT admitted, retry_after_ms
  FROM unnest($1::uuid[], $2::bigint[], $3::int[]) AS asked (tenant_id, per_minute, wanted),
    admit_requests(tenant_id, per_minute, wanted)`;

const ADMIT_FOR_USERS = `
  SELECT admitted, retry_after_ms
  FROM unnest($1::uuid[], $2::bigint[], $3::int[], $4::text[]) AS asked (tenant_id, per_minute, wanted, user_id),
    admit_user_requests(tenant_id, user_id, per_minute, wanted)`;

/** A request of low priority is admitted only while less than this much of the limit is used. */
const LOW_PRIORITY_SHARE = 2 / 3;

const EXPIRY_BATCH = 10_000;
// A tenant's next request deletes its own old counts, but a user may never come back.
const EXPIRE_USERS = deleteBatchSql(
  'recent_user_requests',
  'expires_at < now()',
  EXPIRY_BATCH,
  'FOR UPDATE SKIP LOCKED',
);

interface AdmitRow {
  admitted: number;
  retry_after_ms: number;
}

/** Admits at most a tenant's or a user's limit of requests in any minute. A refused request does not count. */
@Injectable()
export class RequestRates implements OnModuleInit {
  private readonly waitFor = {
    tenant: batched((admissions: Admission[]) => this.countAll(admissions, 'tenant')),
    user: batched((admissions: Admission[]) => this.countAll(admissions, 'user')),
  };

  constructor(
    private readonly database: Database,
    private readonly bus: Bus,
    private readonly refusals: RefusalMetrics,
    private readonly lifecycle: Lifecycle,
    private readonly config: Config,
  ) {}

  onModuleInit(): void {
    this.lifecycle.every("expire users' requests", 20 * this.config.sweepMs, async () => {
      return (await this.database.query(EXPIRE_USERS)).length === EXPIRY_BATCH;
    });
  }

  async admit({
    tenant_id,
    requests_per_minute,
    low_priority,
  }: PayloadOf<typeof AdmitRequest>): Promise<void> {
    if (!low_priority) return this.count({ tenant_id, requests_per_minute }, 'tenant');
    const share = Math.floor(requests_per_minute * LOW_PRIORITY_SHARE);
    const retry_after_ms = await this.waitFor.tenant({ tenant_id, requests_per_minute: share });
    // The limit itself has refused nothing, so this is not among the metric's refusals.
    if (retry_after_ms !== null) throw rateKeptFree(requests_per_minute, retry_after_ms);
  }

  async admitForUser({ tenant_id, user }: PayloadOf<typeof AdmitUserRequest>): Promise<void> {
    const { requests_per_minute } = await this.bus.request(ReadUserLimits, { tenant_id, user });
    if (requests_per_minute !== undefined) await this.count({ tenant_id, user, requests_per_minute }, 'user');
  }

  private async count(admission: Admission, holder: 'tenant' | 'user'): Promise<void> {
    const retry_after_ms = await this.waitFor[holder](admission);
    if (retry_after_ms === null) return;
    const limit = { holder, name: 'requests_per_minute', allowed: admission.requests_per_minute } as const;
    this.refusals.add(limit);
    throw rateReached(limit, retry_after_ms);
  }

  /** Gives for each request how long it must wait, or null if it is admitted. */
  private countAll(admissions: Admission[], holder: 'tenant' | 'user'): Promise<(number | null)[]> {
    return inGroups(
      admissions,
      ({ tenant_id, requests_per_minute, user = '' }) => `${tenant_id} ${requests_per_minute} ${user}`,
      async (groups) => {
        const columns = [
          groups.map(([first]) => first.tenant_id),
          groups.map(([first]) => first.requests_per_minute),
          groups.map((group) => group.length),
        ];
        const results = await (holder === 'tenant'
          ? this.database.query<AdmitRow>(ADMIT, columns)
          : this.database.query<AdmitRow>(ADMIT_FOR_USERS, [
              ...columns,
              groups.map(([first]) => first.user),
            ]));
        return groups.map((group, index) => {
          const { admitted, retry_after_ms } = results[index] as AdmitRow;
          return group.map((_, position) => (position < admitted ? null : retry_after_ms));
        });
      },
    );
  }
}
