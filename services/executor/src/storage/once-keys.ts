// A row of `once_keys` is held while it names an open call, and else until `expires_at`. Its primary key decides
// every race. The two call ids are apart so that a retry which fails leaves the key with the call before it.
import { Injectable } from '@nestjs/common';
import { DatabaseError } from 'pg';
import { hasCallEnded, mayHaveTakenEffect, type ResolvedOutcome, TOOL_DEFAULTS } from '#contracts';
import { Database } from '#database';
import type { OnceClaim, StoredCall } from '../calls/stored-call';
import { inMs } from './call-row';

/** Another call took one of the new call's keys first, so nothing was written. */
export class KeyTaken extends Error {}

/** More of a statement that writes one call. It acts only if `written` has that call's id. */
export interface KeyWrite {
  sql(firstParameter: number): string;
  parameters: unknown[];
}

const HOLDERS = `
  SELECT coalesce(open_call_id, ended_call_id) AS id, request FROM once_keys
  WHERE tenant_id = $1 AND digest = ANY($2::text[])
    AND (open_call_id IS NOT NULL OR (expires_at > now() AND ended_call_id <> ALL($3::uuid[])))
  ORDER BY array_position($2::text[], digest)`;

const wanted = (first: number): string => `
  claim AS (
    SELECT id, $${first}::uuid AS tenant_id, $${first + 1}::text AS request, $${first + 2}::uuid[] AS retries FROM written
  ), wanted AS (
    SELECT * FROM claim, unnest($${first + 3}::text[], $${first + 4}::float8[]) AS key (digest, within_ms) ORDER BY digest
  )`;

// Naming the tenant and the digests again keeps the planner to the primary key.
const isWanted = (first: number): string =>
  `once_keys.tenant_id = $${first} AND once_keys.digest = ANY($${first + 3}) AND once_keys.digest = wanted.digest`;

// A key that is held makes the insert fail, and with it the whole statement.
const takeKeys = (first: number): string => `${wanted(first)}, reused AS (
    UPDATE once_keys SET open_call_id = wanted.id, request = wanted.request FROM wanted
    WHERE ${isWanted(first)} AND open_call_id IS NULL AND (expires_at <= now() OR ended_call_id = ANY(retries))
    RETURNING once_keys.digest
  ), added AS (
    INSERT INTO once_keys (tenant_id, digest, request, open_call_id, expires_at)
    SELECT tenant_id, digest, request, id, '-infinity' FROM wanted WHERE digest NOT IN (TABLE reused)
  )`;

// It inserts where a failed call, which had freed its key, is resolved as succeeded.
const keepKeys = (first: number): string => `${wanted(first)}, kept AS (
    INSERT INTO once_keys AS old (tenant_id, digest, request, ended_call_id, expires_at)
    SELECT tenant_id, digest, request, id, coalesce(${inMs('within_ms')}, 'infinity') FROM wanted
    ON CONFLICT (tenant_id, digest) DO UPDATE SET
      open_call_id = nullif(old.open_call_id, excluded.ended_call_id), ended_call_id = excluded.ended_call_id,
      expires_at = excluded.expires_at, request = CASE WHEN old.open_call_id IS NULL THEN excluded.request ELSE old.request END
    WHERE excluded.ended_call_id IN (old.open_call_id, old.ended_call_id)
      OR old.expires_at <= now()
      OR (old.open_call_id IS NULL AND old.ended_call_id IN (SELECT unnest(retries) FROM claim))
  )`;

// Where a call that this one retries was resolved as succeeded, the key goes back to that call.
const freeKeys = (first: number): string => `${wanted(first)}, done AS (
    SELECT id FROM calls WHERE id = ANY($${first + 2}::uuid[]) AND resolution = 'succeeded' LIMIT 1
  ), freed AS (
    UPDATE once_keys SET open_call_id = nullif(open_call_id, wanted.id),
      ended_call_id = CASE WHEN ended_call_id = wanted.id THEN coalesce((TABLE done), wanted.id) ELSE ended_call_id END,
      expires_at = CASE
        WHEN (ended_call_id = ANY(retries || wanted.id)) IS NOT TRUE THEN expires_at
        WHEN EXISTS (TABLE done) THEN least(expires_at, ${inMs('within_ms')})
        ELSE '-infinity' END
    FROM wanted WHERE ${isWanted(first)}
  )`;

const RESOLVE_ERASED = `
  WITH resolved AS (
    UPDATE calls SET resolution = $3 WHERE tenant_id = $1 AND id = $2 AND coalesce(resolution, $3) = $3 RETURNING id
  ), keys AS (
    UPDATE once_keys SET expires_at = CASE $3 WHEN 'failed' THEN '-infinity' ELSE least(expires_at, ${inMs('$5')}) END
    WHERE tenant_id = $1 AND digest = ANY($4::text[]) AND ended_call_id IN (TABLE resolved)
  ) TABLE resolved`;

const DELETE_EXPIRED = `
  DELETE FROM once_keys WHERE (tenant_id, digest) IN (
    SELECT tenant_id, digest FROM once_keys WHERE open_call_id IS NULL AND expires_at <= now()
    LIMIT $1 FOR UPDATE SKIP LOCKED)
  RETURNING digest`;

const DELETE_OF_TENANT = `
  WITH chosen AS (SELECT digest FROM once_keys WHERE tenant_id = $1 ORDER BY digest LIMIT $2 FOR UPDATE)
  DELETE FROM once_keys WHERE tenant_id = $1 AND digest = ANY(ARRAY(TABLE chosen)) RETURNING digest`;

/** What must commit together with this change of a call, if anything. */
export function keyWriteOf(before: StoredCall | undefined, call: StoredCall): KeyWrite | undefined {
  const { tenantId, status, spec, progress } = call;
  if (!spec.once || spec.repeatOf) return undefined;
  const { keys, request, retries = [] } = spec.once;
  const write = (sql: KeyWrite['sql'], earlierIds: string[], isTimed = true): KeyWrite => ({
    sql,
    parameters: [
      tenantId,
      request,
      earlierIds,
      keys.map(({ digest }) => digest),
      keys.map(({ withinMs }) => (isTimed ? withinMs : null)),
    ],
  });
  if (!hasCallEnded(status)) return before ? undefined : write(takeKeys, retries);
  if (!before) return undefined;
  const { resolution, tookEffect } = progress;
  if (mayHaveTakenEffect({ status, resolution, took_effect: tookEffect }))
    return write(keepKeys, retries, status !== 'unknown' || resolution !== undefined);
  // A person speaks for the calls before a retry too. The retry's own failure does not.
  return write(freeKeys, resolution ? retries : []);
}

export function isKeyViolation(error: unknown): boolean {
  return error instanceof DatabaseError && error.constraint === 'once_keys_pkey';
}

function digestsOf({ keys, inherited = [] }: OnceClaim): string[] {
  return [...keys.map(({ digest }) => digest), ...inherited];
}

@Injectable()
export class OnceKeys {
  constructor(private readonly database: Database) {}

  /** The calls that hold the claim's keys, each with the digest of its request. */
  holdersOf(tenantId: string, claim: OnceClaim): Promise<{ id: string; request: string }[]> {
    return this.database.query(HOLDERS, [tenantId, digestsOf(claim), claim.retries ?? []]);
  }

  /** Resolves an erased call through one of its repeats. Gives false if it has been resolved otherwise. */
  async resolveErased(
    { tenantId, spec: { once } }: StoredCall,
    id: string,
    outcome: ResolvedOutcome,
  ): Promise<boolean> {
    const withinMs = once ? Math.max(...once.keys.map((key) => key.withinMs)) : TOOL_DEFAULTS.once_within_ms;
    const values = [tenantId, id, outcome, once ? digestsOf(once) : [], withinMs];
    return (await this.database.query(RESOLVE_ERASED, values)).length > 0;
  }

  /** Gives the number that it has deleted. */
  async deleteExpired(atMost: number): Promise<number> {
    return (await this.database.query(DELETE_EXPIRED, [atMost])).length;
  }

  /** Likewise. */
  async deleteOfTenant(tenantId: string, atMost: number): Promise<number> {
    return (await this.database.query(DELETE_OF_TENANT, [tenantId, atMost])).length;
  }
}
