import { type Caller, derivedId, newId, ToolbusError } from '#contracts';
import type { Queryable } from '#database';

export interface CreationRequest {
  request_id: string;
  fingerprint?: string;
  caller?: Caller;
}

const LOCK = `SELECT pg_advisory_xact_lock(hashtextextended('creation ' || $1, 0))`;
const FIND = `
  SELECT reply FROM receipts WHERE request_id = $1 AND tenant_id = coalesce($2, tenant_id) AND expires_at > now()`;
const ADD = `
  INSERT INTO receipts (tenant_id, request_id, reply, expires_at) VALUES ($1, $2, $3, now() + interval '10 minutes')
  ON CONFLICT (tenant_id, request_id) DO UPDATE SET reply = excluded.reply, expires_at = excluded.expires_at`;

/**
 * For what comes with a secret. `create` gets the same id for every repeat within ten minutes, and the receipt holds
 * only that id. Another body, or another API key, makes another request: so nobody else can have the secret shown
 * again, and a client that has always sent one Idempotency-Key for everything is not refused.
 * Without `tenant_id`, what is created is a tenant.
 */
export async function createOnce<T>(
  transaction: Queryable & { tenant_id?: string },
  { request_id, fingerprint, caller }: CreationRequest,
  create: (id: string, isRepeat: boolean) => Promise<T>,
): Promise<T> {
  if (fingerprint === undefined) return create(request_id, false);
  const { tenant_id } = transaction;
  const receiptId = derivedId(request_id, fingerprint, caller?.key_id ?? '');
  await transaction.query(LOCK, [receiptId]);
  const [receipt] = await transaction.query<{ reply: string }>(FIND, [receiptId, tenant_id ?? null]);
  if (receipt) return create((JSON.parse(receipt.reply) as { id: string }).id, true);
  const id = newId();
  const created = await create(id, false);
  await transaction.query(ADD, [tenant_id ?? id, receiptId, JSON.stringify({ id })]);
  return created;
}

/** A repeat must not bring it back. */
export function removedSince(kind: string): ToolbusError {
  return new ToolbusError(
    'conflict',
    `This request has already created a ${kind}, which has since been removed. Use a new Idempotency-Key.`,
  );
}
