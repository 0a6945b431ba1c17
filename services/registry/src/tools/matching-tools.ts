import { likePatternOf, TAG_PREFIX, type ToolLabel } from '#contracts';
import type { TenantRows } from '../storage/transactions';

const MATCHING = `d.tenant_id = $1 AND d.kind = 'tool'
  AND (d.name LIKE ANY ($2) OR (cardinality($3::text[]) > 0 AND EXISTS (SELECT FROM unnest(d.tags) tag WHERE tag LIKE ANY ($3))))`;

/** Lists a tenant's tools that fit any of some patterns, without reading their bodies. */
export class MatchingTools {
  private readonly parameters: unknown[];

  constructor(
    private readonly rows: TenantRows,
    matches: string[],
  ) {
    const names = matches.filter((match) => !match.startsWith(TAG_PREFIX));
    const tags = matches.flatMap((match) =>
      match.startsWith(TAG_PREFIX) ? match.slice(TAG_PREFIX.length) : [],
    );
    this.parameters = [rows.tenant_id, names.map(likePatternOf), tags.map(likePatternOf)];
  }

  /** By name. */
  list(): Promise<ToolLabel[]> {
    return this.query(`SELECT name, tags FROM definitions d WHERE ${MATCHING} ORDER BY name`);
  }

  async count(): Promise<number> {
    const [row] = await this.query<{ count: number }>(
      `SELECT count(*)::integer FROM definitions d WHERE ${MATCHING}`,
    );
    return row!.count;
  }

  /** `revision` is the tenant's. */
  changedAfter(revision: number): Promise<{ name: string; bytes: number }[]> {
    return this.query(
      `SELECT d.name, (
         SELECT octet_length(body) FROM versions v
         WHERE (v.tenant_id, v.kind, v.name, v.version) = (d.tenant_id, d.kind, d.name, d.version)
       ) AS bytes
       FROM definitions d
       WHERE ${MATCHING} AND d.revision > $4
       ORDER BY d.name`,
      revision,
    );
  }

  private query<Row>(sql: string, ...more: unknown[]): Promise<Row[]> {
    return this.rows.manager.query<Row[]>(sql, [...this.parameters, ...more]);
  }
}
