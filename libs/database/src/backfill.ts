import type { QueryRunner } from 'typeorm';

const ROWS_PER_BATCH = 2000;

/**
 * Runs a statement over a whole table, a batch of its `id`s at a time as the array $1, so that no row stays locked
 * for long. The migration needs `transaction = false`, and the statement must be repeatable.
 */
export async function backfill({ manager }: QueryRunner, table: string, statement: string): Promise<void> {
  for (let after = '00000000-0000-0000-0000-000000000000'; ;) {
    const rows = await manager.query<{ id: string }[]>(
      `SELECT id FROM ${table} WHERE id > $1 ORDER BY id LIMIT ${ROWS_PER_BATCH}`,
      [after],
    );
    if (rows.length === 0) return;
    await manager.query(statement, [rows.map(({ id }) => id)]);
    after = rows.at(-1)!.id;
  }
}

/** SQL that reads stored text as `json`. U+0000 and surrogates become spaces, as PostgreSQL refuses the first and lone ones. */
export function asJsonSql(text: string): string {
  return String.raw`regexp_replace(${text}, '\\u(0000|[dD][89a-fA-F][0-9a-fA-F]{2})', '\\u0020', 'g')::json`;
}
