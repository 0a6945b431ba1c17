/** A statement that deletes up to `limit` of the rows that match. `DELETE` has no `LIMIT` of its own. */
export function deleteBatchSql(
  table: string,
  condition: string,
  limit: number,
  locking: '' | 'FOR UPDATE' | 'FOR UPDATE SKIP LOCKED' = '',
): string {
  const batch = `SELECT ctid FROM ${table} WHERE ${condition} LIMIT ${limit} ${locking}`;
  return `DELETE FROM ${table} WHERE ctid = ANY (ARRAY(${batch})) RETURNING 1`;
}
