import { Injectable } from '@nestjs/common';
import { type AdmitRequest, type PayloadOf, ToolbusError } from '#contracts';
import { batched, Database } from '#database';
import { inGroups } from '../budget/in-groups';
import { RefusalMetrics } from '../budget/refusals';

type Admission = PayloadOf<typeof AdmitRequest>;

const ADMIT = `
  SELECT admitted, retry_after_ms
  FROM unnest($1::uuid[], $2::bigint[], $3::int[]) AS asked (tenant_id, per_minute, wanted),
    admit_requests(tenant_id, per_minute, wanted)`;

interface AdmitRow {
  admitted: number;
  retry_after_ms: number;
}

/** Admits at most a tenant's limit of requests in any minute. A refused request does not count. */
@Injectable()
export class RequestRates {
  private readonly waitFor = batched((admissions: Admission[]) =>
    inGroups(
      admissions,
      ({ tenant_id, requests_per_minute }) => `${tenant_id} ${requests_per_minute}`,
      async (groups) => {
        const results = await this.database.query<AdmitRow>(ADMIT, [
          groups.map(([first]) => first.tenant_id),
          groups.map(([first]) => first.requests_per_minute),
          groups.map((group) => group.length),
        ]);
        return groups.map((group, index) => {
          const { admitted, retry_after_ms } = results[index] as AdmitRow;
          return group.map((_, position) => (position < admitted ? null : retry_after_ms));
        });
      },
    ),
  );

  constructor(
    private readonly database: Database,
    private readonly refusals: RefusalMetrics,
  ) {}

  async admit(admission: Admission): Promise<void> {
    const retry_after_ms = await this.waitFor(admission);
    if (retry_after_ms === null) return;
    this.refusals.add('requests_per_minute');
    throw new ToolbusError(
      'rate_limited',
      `The limit requests_per_minute of ${admission.requests_per_minute} is reached. Try again in ${Math.ceil(retry_after_ms / 1000)} s.`,
      { retry_after_ms },
    );
  }
}
