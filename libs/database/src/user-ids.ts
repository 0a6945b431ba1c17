import type { Queryable } from './database';

export interface UserIdPage {
  tenant_id: string;
  prefix?: string;
  after?: string;
  limit: number;
}

/** The next distinct values of a table's `user_id`. A loose index scan, so a user with many rows costs no more. */
export async function listUserIds(
  source: Queryable,
  table: string,
  { tenant_id, prefix = '', after = '', limit }: UserIdPage,
): Promise<string[]> {
  const next = (condition: string): string =>
    `(SELECT user_id FROM ${table} WHERE tenant_id = $1 AND ${condition} ORDER BY user_id LIMIT 1)`;
  const rows = await source.query<{ user_id: string }>(
    `WITH RECURSIVE found (user_id) AS (
       ${next('user_id >= $2 AND user_id > $3')}
       UNION ALL
       SELECT ${next('user_id > found.user_id')} FROM found WHERE starts_with(user_id, $2)
     ) SELECT user_id FROM found WHERE starts_with(user_id, $2) LIMIT $4`,
    [tenant_id, prefix, after, limit],
  );
  return rows.map(({ user_id }) => user_id);
}

/** The first ids of several pages, in the order of PostgreSQL's "C" collation. JavaScript's own differs past U+FFFF. */
export function mergeUserIds(pages: string[][], limit: number): string[] {
  return [...new Set(pages.flat())]
    .sort((one, other) => Buffer.compare(Buffer.from(one), Buffer.from(other)))
    .slice(0, limit);
}
