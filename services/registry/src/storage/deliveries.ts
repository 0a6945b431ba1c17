// For changes to one user, which take no lock on the tenant. The gateway asks again after an outage, and a client after
// a lost reply: a repeat must not undo what came between. The receipt holds no reply, which would name the user.
import { idempotencyMismatch } from '#contracts';
import type { UserRows } from './transactions';

interface Delivery {
  request_id: string;
  fingerprint?: string;
}

const IS_RECEIPT = 'tenant_id = $1 AND request_id = $2';
const ADD = `
  INSERT INTO receipts (tenant_id, request_id, reply, expires_at) VALUES ($1, $2, $3, now() + interval '10 minutes')
  ON CONFLICT DO NOTHING RETURNING 1`;

/** Throws if its Idempotency-Key came with another request. */
export async function isFirstDelivery(
  rows: UserRows,
  { request_id, fingerprint }: Delivery,
): Promise<boolean> {
  const params = [rows.tenant_id, request_id, JSON.stringify({ fingerprint })];
  if ((await rows.query(ADD, params)).length > 0) return true;
  const others = await rows.query(`SELECT FROM receipts WHERE ${IS_RECEIPT} AND reply <> $3`, params);
  if (others.length > 0) throw idempotencyMismatch();
  return false;
}

/** For a request that is refused although it commits, so that its repeat is not taken for a success. */
export async function forgetDelivery(rows: UserRows, { request_id }: Delivery): Promise<void> {
  await rows.query(`DELETE FROM receipts WHERE ${IS_RECEIPT}`, [rows.tenant_id, request_id]);
}
