import { Injectable } from '@nestjs/common';
import { Config } from '#config';
import { Database } from '#database';
import type { TenantRows } from '../../storage/transactions';

const LONGEST_PAUSE_MS = 300_000;

/** A replica's right to embed one tenant's tools, so that no two ask for the same. */
export interface Claim {
  tenant_id: string;
  lease: string;
  /** The tenant's, when it was claimed. */
  revision: number;
  failures: number;
}

export interface PendingTool {
  name: string;
  revision: number;
  /** Of the text that this model embedded for an earlier version. */
  text_digest: string | null;
}

export interface Embedded {
  name: string;
  revision: number;
  text_digest: string;
  /** Absent where the stored one still holds. */
  values?: Int8Array;
}

/**
 * Each embedding has its tool, so FULL adds no row. It rules out a nested loop, which PostgreSQL takes for a tenant
 * that it has not analysed yet, and which compares every tool with every embedding.
 */
const TOOLS_WITH_EMBEDDINGS = `(SELECT name, revision FROM definitions WHERE tenant_id = $1 AND kind = 'tool') d
  FULL JOIN (SELECT name, revision, text_digest FROM tool_embeddings WHERE tenant_id = $1 AND model_digest = $2) e
  ON e.name = d.name`;
const IS_PENDING = 'e.revision IS DISTINCT FROM d.revision';
const LEASED = 'tenant_id = $1 AND lease = $2';
const after = (parameter: string): string => `now() + ${parameter} * interval '1 millisecond'`;

/** Which tenants and tools wait for embeddings. A tenant is due whenever its revision has moved on. */
@Injectable()
export class EmbeddingQueue {
  constructor(
    private readonly database: Database,
    private readonly config: Config,
  ) {}

  /** Takes the tenant that has waited longest. */
  async claim(): Promise<Claim | undefined> {
    const [claim] = await this.database.query<Claim>(
      `UPDATE tool_search_settings s SET lease = gen_random_uuid(), leased_until = ${after('$1')}
       FROM (
         SELECT tenant_id, t.revision FROM tool_search_settings due JOIN tenants t ON t.id = tenant_id
         WHERE leased_until <= now() AND t.deleted_at IS NULL AND (checked_revision < t.revision OR retry_at <= now())
         ORDER BY leased_until LIMIT 1 FOR UPDATE OF due SKIP LOCKED
       ) next WHERE s.tenant_id = next.tenant_id
       RETURNING s.tenant_id, lease, revision, failures`,
      [this.config.leaseMs],
    );
    return claim;
  }

  renew(claim: Claim): Promise<void> {
    return this.update(claim, `leased_until = ${after('$3')}`, this.config.leaseMs);
  }

  /** The tenant stays due, behind the others. */
  release(claim: Claim): Promise<void> {
    return this.update(claim, 'lease = NULL, leased_until = now()');
  }

  finish(claim: Claim): Promise<void> {
    return this.update(
      claim,
      'checked_revision = $3, error = NULL, failures = 0, retry_at = NULL',
      claim.revision,
    );
  }

  /** A change of the tenant's, such as a new key, ends the pause. */
  fail(claim: Claim, error: string, askedPauseMs = 0): Promise<void> {
    const pauseMs = Math.min(
      Math.max(this.config.sweepMs * 2 ** claim.failures, askedPauseMs),
      LONGEST_PAUSE_MS,
    );
    const changes = `checked_revision = $3, error = $4, failures = failures + 1, retry_at = ${after('$5')}`;
    return this.update(claim, changes, claim.revision, error, pauseMs);
  }

  /** Stores nothing once the lease is lost. Its row lock also commits a tenant's writes in the order of `sequence`. */
  store({ tenant_id, lease }: Claim, modelDigest: string, tools: Embedded[]): Promise<void> {
    return this.database.transaction(async ({ query }) => {
      const held = await query(
        `UPDATE tool_search_settings SET error = NULL, failures = 0 WHERE ${LEASED} RETURNING 1`,
        [tenant_id, lease],
      );
      if (held.length === 0) return;
      // A tool that a change has locked is left for the next round, since that change may wait for the settings.
      await query(
        `INSERT INTO tool_embeddings AS e (tenant_id, model_digest, name, revision, text_digest, vector)
         SELECT $1, $2, given.name, given.revision, given.text_digest, coalesce(given.vector, before.vector)
         FROM unnest($3::text[], $4::bigint[], $5::text[], $6::bytea[]) given (name, revision, text_digest, vector)
         JOIN definitions d ON (d.tenant_id, d.kind, d.name, d.revision) = ($1, 'tool', given.name, given.revision)
         LEFT JOIN tool_embeddings before ON (before.tenant_id, before.name) = ($1, given.name)
         FOR KEY SHARE OF d SKIP LOCKED
         ON CONFLICT (tenant_id, name) DO UPDATE SET (model_digest, revision, text_digest, vector, sequence) =
           (excluded.model_digest, excluded.revision, excluded.text_digest, excluded.vector, excluded.sequence)`,
        [
          tenant_id,
          modelDigest,
          tools.map(({ name }) => name),
          tools.map(({ revision }) => revision),
          tools.map(({ text_digest }) => text_digest),
          tools.map(({ values }) => (values ? Buffer.from(values.buffer) : null)),
        ],
      );
    });
  }

  private async update({ tenant_id, lease }: Claim, changes: string, ...values: unknown[]): Promise<void> {
    const sql = `UPDATE tool_search_settings SET ${changes} WHERE ${LEASED}`;
    await this.database.query(sql, [tenant_id, lease, ...values]);
  }
}

export function listPending(rows: TenantRows, modelDigest: string, limit: number): Promise<PendingTool[]> {
  return rows.manager.query(
    `SELECT d.name, d.revision, e.text_digest FROM ${TOOLS_WITH_EMBEDDINGS} WHERE ${IS_PENDING} ORDER BY d.name LIMIT $3`,
    [rows.tenant_id, modelDigest, limit],
  );
}

export async function readProgress(
  rows: TenantRows,
  modelDigest: string,
): Promise<{ done: number; pending: number; error?: string }> {
  const [row] = await rows.manager.query<{ total: number; pending: number; error: string | null }[]>(
    `SELECT count(*)::integer AS total, (count(*) FILTER (WHERE ${IS_PENDING}))::integer AS pending,
       (SELECT error FROM tool_search_settings WHERE tenant_id = $1) AS error
     FROM ${TOOLS_WITH_EMBEDDINGS}`,
    [rows.tenant_id, modelDigest],
  );
  const { total, pending, error } = row!;
  return { done: total - pending, pending, error: error ?? undefined };
}
