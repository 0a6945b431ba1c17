import type { ToolImport } from '#contracts';
import { storedFormat } from '#database';
import { parseStoredJson, stringifyJson } from '#json';
import { PAGE_BYTES, type Slice } from '../../storage/paging';
import type { TenantRows } from '../../storage/transactions';
import type { Source } from '../converting/source';

export type StoredImport = Source & {
  /** The servers that the user accepted by importing. */
  origins: string[];
};

export interface OwnedTool {
  name: string;
  operation: string;
  /** The tool as the import last made it, before any edit, in `DEFINITION_FORMAT`. From a bundle, it may lack fields. */
  generated: string;
}

const SCANNED_AT_ONCE = 50;
const IMPORT_FORMAT = storedFormat<StoredImport>();

const TOOL_NAMES = `
  ARRAY(SELECT t.name FROM imported_tools t WHERE t.tenant_id = i.tenant_id AND t.import = i.name ORDER BY 1)`;

/** `condition` picks and orders the imports. Those that begin past a page's bytes come without their contents. */
const described = (condition: string): string => `
  SELECT name, refreshed_at, CASE WHEN fits THEN source END AS source, CASE WHEN fits THEN tools END AS tools
  FROM (
    SELECT *, sum(bytes) OVER (ORDER BY name) - bytes < ${PAGE_BYTES} AS fits
    FROM (SELECT *, ${TOOL_NAMES} AS tools FROM imports i WHERE tenant_id = $1 AND ${condition}) page,
      LATERAL (SELECT octet_length(source) + octet_length(tools::text) AS bytes) size
  ) sized ORDER BY name`;

/** One tenant's imports, and which tools each owns. */
export class ImportRows {
  constructor(private readonly rows: TenantRows) {}

  async find(name: string): Promise<StoredImport | undefined> {
    const [row] = await this.query<{ source: string }>(
      'SELECT source FROM imports WHERE tenant_id = $1 AND name = $2',
      name,
    );
    return row && IMPORT_FORMAT.read(row.source);
  }

  async describe(name: string): Promise<ToolImport | undefined> {
    return (await this.described('name = $2', name)).items[0];
  }

  describeAfter(after: string, take: number): Promise<Slice<ToolImport>> {
    return this.described('name > $2 ORDER BY name LIMIT $3', after, take);
  }

  /** The operation of each tool that the import owns, by the tool's name. */
  async operationsOf(name: string): Promise<Map<string, string>> {
    const sql =
      'SELECT name, operation FROM imported_tools WHERE tenant_id = $1 AND import = $2 ORDER BY name';
    const rows = await this.query<{ name: string; operation: string }>(sql, name);
    return new Map(rows.map((row) => [row.name, parseStoredJson<string>(row.operation)]));
  }

  async names(): Promise<string[]> {
    const rows = await this.query<{ name: string }>(
      'SELECT name FROM imports WHERE tenant_id = $1 ORDER BY name',
    );
    return rows.map(({ name }) => name);
  }

  /** What is recorded of a tool, if an import owns it. */
  async recordOf(toolName: string): Promise<(OwnedTool & { import: string }) | undefined> {
    const sql =
      'SELECT name, import, operation, generated FROM imported_tools WHERE tenant_id = $1 AND name = $2';
    const [row] = await this.query<OwnedTool & { import: string }>(sql, toolName);
    return row && { ...row, operation: parseStoredJson<string>(row.operation) };
  }

  /** By name, and a few at a time, since each may be large. */
  async *scanOwned(name: string): AsyncGenerator<OwnedTool> {
    const sql = `SELECT name, operation, generated FROM imported_tools
      WHERE tenant_id = $1 AND import = $2 AND name > $3 ORDER BY name LIMIT ${SCANNED_AT_ONCE}`;
    for (let after: string | undefined = ''; after !== undefined;) {
      const page: OwnedTool[] = await this.query<OwnedTool>(sql, name, after);
      for (const row of page) yield { ...row, operation: parseStoredJson<string>(row.operation) };
      after = page[SCANNED_AT_ONCE - 1]?.name;
    }
  }

  async save(name: string, stored: StoredImport, tools: OwnedTool[]): Promise<void> {
    await this.query(
      `INSERT INTO imports VALUES ($1, $2, $3, now())
       ON CONFLICT (tenant_id, name) DO UPDATE SET source = excluded.source, refreshed_at = excluded.refreshed_at`,
      name,
      IMPORT_FORMAT.write(stored),
    );
    for (const tool of tools) {
      await this.query(
        `INSERT INTO imported_tools VALUES ($1, 'tool', $2, $3, $4, $5)
         ON CONFLICT (tenant_id, name) DO UPDATE SET operation = excluded.operation, generated = excluded.generated`,
        ...[tool.name, name, stringifyJson(tool.operation), tool.generated],
      );
    }
  }

  async delete(name: string): Promise<void> {
    await this.query('DELETE FROM imports WHERE tenant_id = $1 AND name = $2', name);
  }

  private async described(condition: string, ...values: unknown[]): Promise<Slice<ToolImport>> {
    type Row = { name: string; source: string | null; refreshed_at: Date; tools: string[] };
    const rows = await this.query<Row>(described(condition), ...values);
    const items = rows.flatMap(({ name, source, refreshed_at, tools }) => {
      if (source === null) return [];
      const { type, settings } = IMPORT_FORMAT.read(source);
      return { name, type, settings, tools, refreshed_at: refreshed_at.toISOString() } as ToolImport;
    });
    return { items, isCut: items.length < rows.length };
  }

  private query<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    return this.rows.manager.query<Row[]>(sql, [this.rows.tenant_id, ...values]);
  }
}
