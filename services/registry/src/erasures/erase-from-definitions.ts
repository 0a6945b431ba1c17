// What the kinds of definition that hold users' data share when one user is erased.
import type { ImportReport } from '#contracts';
import type { Database } from '#database';
import { stringifyJson } from '#json';
import type { KindName } from '../storage/entities';
import { RECEIPT_FORMAT, type UserRows } from '../storage/transactions';

/** Each may be as large as a request. */
const RECEIPTS_PER_STEP = 8;

// Waits for a save that is under way and keeps the next out, but leaves the tenant's caches alone.
const EXCLUDE_SAVES = 'SELECT FROM tenants WHERE id = $1 FOR SHARE';

// An import's report can quote any part of a definition without its user.
const NEXT_RECEIPTS = `
  SELECT request_id, reply FROM receipts
  WHERE tenant_id = $1 AND request_id > $2
    AND (strpos(reply, $3) > 0 AND strpos(reply, $4) > 0 OR strpos(reply, $5) > 0)
  ORDER BY request_id LIMIT ${RECEIPTS_PER_STEP} FOR UPDATE`;
const REWRITE_RECEIPT = 'UPDATE receipts SET reply = $3 WHERE tenant_id = $1 AND request_id = $2';
const BEFORE_ALL_IDS = '00000000-0000-0000-0000-000000000000';

interface Copies<Definition> {
  kind: KindName;
  /** One that only definitions of this kind have. */
  field: keyof Definition & string;
  withoutUser: (definition: Definition) => Definition;
}

export function withoutSaves<T>(
  database: Database,
  tenant_id: string,
  work: (rows: UserRows) => Promise<T>,
): Promise<T> {
  return database.transaction(async ({ query, manager }) => {
    await query(EXCLUDE_SAVES, [tenant_id]);
    return work({ query, manager, tenant_id });
  });
}

/** The receipts stay, so that a repeated request still changes nothing. */
export async function eraseFromReceipts<Definition extends object>(
  database: Database,
  { tenant_id, user }: { tenant_id: string; user: string },
  copies: Copies<Definition>,
): Promise<void> {
  const marks = [`"user":${stringifyJson(user)}`, `"${copies.field}":`, `"kind":"${copies.kind}"`];
  for (let after: string | undefined = BEFORE_ALL_IDS; after !== undefined;) {
    const values: string[] = [tenant_id, after, ...marks];
    after = await withoutSaves(database, tenant_id, async ({ query }) => {
      const receipts = await query<{ request_id: string; reply: string }>(NEXT_RECEIPTS, values);
      for (const { request_id, reply } of receipts) {
        const receipt = RECEIPT_FORMAT.read(reply);
        const text = RECEIPT_FORMAT.write({
          ...receipt,
          body: withoutCopies(receipt.body as object, copies),
        });
        if (text !== reply) await query(REWRITE_RECEIPT, [tenant_id, request_id, text]);
      }
      return receipts[RECEIPTS_PER_STEP - 1]?.request_id;
    });
  }
}

function withoutCopies<Definition extends object>(
  body: object,
  { kind, field, withoutUser }: Copies<Definition>,
): object {
  if (field in body) return withoutUser(body as Definition);
  if (!('changes' in body)) return body;
  const changes = (body as ImportReport).changes.map((change) =>
    change.kind === kind ? { ...change, differences: [] } : change,
  );
  return { ...body, changes };
}
