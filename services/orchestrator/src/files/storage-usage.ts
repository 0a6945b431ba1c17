import type { Queryable } from '#database';

export interface StorageUsage {
  files: number;
  bytes: number;
}

export interface CountedFile {
  tenant_id: string;
  user_id: string | null;
  size: number;
  /** A suite's case has brought it. It is erased with its user, but takes none of their room. */
  is_test: boolean;
}

const WHOLE_TENANT = '';

const ADD = `
  INSERT INTO file_usage AS old (tenant_id, user_id, files, bytes)
  SELECT tenant_id, counted_for, $4::int * count(*), $4::int * sum(size)
  FROM unnest($1::uuid[], $2::text[], $3::int[]) AS given (tenant_id, user_id, size),
    unnest(ARRAY['${WHOLE_TENANT}', user_id]) AS counted_for
  WHERE counted_for IS NOT NULL GROUP BY 1, 2 ORDER BY 1, 2
  ON CONFLICT (tenant_id, user_id) DO UPDATE SET files = old.files + excluded.files, bytes = old.bytes + excluded.bytes
  RETURNING tenant_id, user_id, files`;

/** Of the user, or else of the whole tenant. */
export async function readUsage(source: Queryable, tenantId: string, user?: string): Promise<StorageUsage> {
  const [usage] = await source.query<StorageUsage>(
    'SELECT files, bytes FROM file_usage WHERE tenant_id = $1 AND user_id = $2',
    [tenantId, user ?? WHOLE_TENANT],
  );
  return usage ?? { files: 0, bytes: 0 };
}

/** Counts files in or out. Their tenants' sums stay locked until the transaction ends. */
export async function changeUsage(transaction: Queryable, files: CountedFile[], sign: 1 | -1): Promise<void> {
  const sums = await transaction.query<{ tenant_id: string; user_id: string; files: number }>(ADD, [
    files.map(({ tenant_id }) => tenant_id),
    files.map(({ user_id, is_test }) => (is_test ? null : user_id)),
    files.map(({ size }) => size),
    sign,
  ]);
  // A user's id must not outlast their files.
  const emptied = sums.filter((sum) => sum.files === 0);
  if (emptied.length === 0) return;
  await transaction.query(
    'DELETE FROM file_usage WHERE (tenant_id, user_id) IN (SELECT * FROM unnest($1::uuid[], $2::text[]))',
    [emptied.map(({ tenant_id }) => tenant_id), emptied.map(({ user_id }) => user_id)],
  );
}
