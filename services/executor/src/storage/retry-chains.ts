import { Injectable } from '@nestjs/common';
import type { CallStatus, ResolvedOutcome } from '#contracts';
import { batched, Database } from '#database';

/** As much of a call as tells whether it took effect. All but `user` outlives its erasure. */
export interface ChainLink {
  id: string;
  tenantId: string;
  user: string | null;
  status: CallStatus;
  resolution: ResolvedOutcome | null;
  tookEffect: boolean | null;
  isErased: boolean;
  repeatOf: string | null;
  retriedAs: string | null;
}

// An endpoint's error could hold the same text, which would only have a person check that call.
export const TOOK_EFFECT = `CASE WHEN status IN ('failed', 'cancelled') THEN strpos(progress, '"tookEffect":true') > 0 END`;

const LINK = `id, tenant_id AS "tenantId", user_id AS "user", status, resolution, repeat_of AS "repeatOf",
  coalesce(erased_with_effect, ${TOOK_EFFECT}) AS "tookEffect", erased_at IS NOT NULL AS "isErased",
  (SELECT id FROM calls retry WHERE retry.retry_of = calls.id) AS "retriedAs"`;

const BACK_FROM = `
  WITH RECURSIVE chain (id, steps) AS (
    SELECT $2::uuid, 0
    UNION ALL SELECT retry_of, steps + 1 FROM chain JOIN calls USING (id) WHERE retry_of IS NOT NULL
  ) SELECT ${LINK} FROM chain JOIN calls USING (id) WHERE tenant_id = $1 ORDER BY steps`;

/** Reads how calls follow one another as retries and repeats. It reads no arguments or outputs. */
@Injectable()
export class RetryChains {
  private readonly findRow = batched(async (ids: string[]) => {
    const rows = await this.database.query<ChainLink>(`SELECT ${LINK} FROM calls WHERE id = ANY($1)`, [ids]);
    const byId = new Map(rows.map((row) => [row.id, row]));
    return ids.map((id) => byId.get(id));
  });

  constructor(private readonly database: Database) {}

  async find(tenantId: string, id: string): Promise<ChainLink | undefined> {
    const link = await this.findRow(id);
    return link?.tenantId === tenantId ? link : undefined;
  }

  /** The call, and those that it retries, directly or not. Newest first. */
  backFrom(tenantId: string, id: string): Promise<ChainLink[]> {
    return this.database.query<ChainLink>(BACK_FROM, [tenantId, id]);
  }

  /** The ids of the retries that can be read, by those of the calls that they retry. */
  async retriesOf(tenantId: string, ids: string[]): Promise<Map<string, string>> {
    if (ids.length === 0) return new Map();
    const rows = await this.database.query<{ id: string; retry_of: string }>(
      'SELECT id, retry_of FROM calls WHERE tenant_id = $1 AND spec IS NOT NULL AND retry_of = ANY($2)',
      [tenantId, ids],
    );
    return new Map(rows.map(({ id, retry_of }) => [retry_of, id]));
  }
}
