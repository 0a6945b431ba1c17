import { Any, LessThan, MoreThan, type SelectQueryBuilder } from 'typeorm';
import { type Author, ModelName, notFound } from '#contracts';
import type { ByteLimit } from '../storage/byte-limit';
import { AUTHOR_FORMAT, DefinitionRow, type KindName, VersionRow } from '../storage/entities';
import { PAGE_BYTES, type Slice } from '../storage/paging';
import type { TenantRows } from '../storage/transactions';
import { DEFINITION_FORMAT } from './definition-format';

export interface VersionFields {
  name: string;
  version: number;
  created_at: string;
  created_by?: Author;
  /** It has never served. */
  draft?: boolean;
}

export interface StoredVersion<Body> extends VersionFields {
  /** Credentials are references to secrets. */
  body: Body;
  /** The size of the stored body. */
  bytes: number;
}

/** The widest form of name. Other text names nothing, and PostgreSQL would refuse some of it. */
const POSSIBLE_NAME = new RegExp(ModelName.pattern!);
const ROWS_PER_SCAN = 200;

export interface DraftChoice {
  /** Takes a definition's pending draft, where it has one, in place of its serving version. */
  includeDrafts?: boolean;
}

interface Filter extends DraftChoice {
  names?: string[];
  /** For SQL's `LIKE`. A name must match one. */
  patterns?: string[];
  tag?: string;
}

type Query = SelectQueryBuilder<VersionRow>;
type SizedRow = Pick<VersionRow, 'name' | 'version' | 'created_at' | 'created_by'> & {
  draft: boolean;
  bytes: number;
  body: string | null;
};

export function isPossibleName(name: string): boolean {
  return POSSIBLE_NAME.test(name);
}

/**
 * Reads the versions of one tenant's definitions of one kind. Every read is bounded in bytes. The `current` version is
 * the one that serves: the newest, but for a draft or after a rollback.
 */
export class Versions<Body> {
  constructor(
    private readonly rows: TenantRows,
    private readonly kind: KindName,
  ) {}

  /** The number of the current version of each name that exists. It reads no bodies. */
  async currentNumbers(names: string[], { includeDrafts }: DraftChoice = {}): Promise<Map<string, number>> {
    const { manager, tenant_id } = this.rows;
    const where = { tenant_id, kind: this.kind, name: Any(names.filter(isPossibleName)) };
    const numbers = new Map<string, number>();
    for (const { name, version, pending_draft } of await manager.findBy(DefinitionRow, where)) {
      const number = includeDrafts ? (pending_draft ?? version) : version;
      if (number !== null) numbers.set(name, number);
    }
    return numbers;
  }

  /** Counts drafts, and versions that were rolled back. 0 for a name that has none. */
  async highestNumber(name: string): Promise<number> {
    const { manager, tenant_id } = this.rows;
    return (await manager.maximum(VersionRow, 'version', { tenant_id, kind: this.kind, name })) ?? 0;
  }

  async current(name: string, choice: DraftChoice = {}): Promise<StoredVersion<Body> | undefined> {
    return (await this.slice(this.currentRows({ names: [name], ...choice }), 'v.name')).items[0];
  }

  /** Newest first, and at most a page. */
  async draftsWithDigest(name: string, draft_digest: string): Promise<StoredVersion<Body>[]> {
    const query = this.allRows().andWhere({ name, draft_digest }).limit(ROWS_PER_SCAN);
    return (await this.slice(query, 'v.version', 'DESC')).items;
  }

  async currentOf(names: string[], limit: ByteLimit): Promise<Map<string, StoredVersion<Body>>> {
    const versions = names.length > 0 ? await this.all(this.currentRows({ names }), limit) : [];
    return new Map(versions.map((version) => [version.name, version]));
  }

  async numbered(
    wanted: { name: string; version: number }[],
    limit: ByteLimit,
  ): Promise<StoredVersion<Body>[]> {
    if (wanted.length === 0) return [];
    const query = this.allRows().andWhere(
      '(v.name, v.version) IN (SELECT * FROM unnest(CAST(:names AS text[]), CAST(:versions AS integer[])))',
      { names: wanted.map(({ name }) => name), versions: wanted.map(({ version }) => version) },
    );
    return this.all(query, limit);
  }

  async one({ name, version }: { name: string; version: number }): Promise<StoredVersion<Body> | undefined> {
    if (!isPossibleName(name)) return undefined;
    return (await this.slice(this.allRows().andWhere({ name, version }), 'v.version')).items[0];
  }

  /** Throws `not_found`. */
  async require(wanted: { name: string; version: number }): Promise<StoredVersion<Body>> {
    const found = await this.one(wanted);
    if (!found) throw notFound(`version ${wanted.version} of the ${this.kind}`, wanted.name);
    return found;
  }

  /** By name. */
  currentAfter(after: string, take: number, filter: Filter): Promise<Slice<StoredVersion<Body>>> {
    return this.slice(this.currentRows(filter, after, take), 'v.name');
  }

  /** Newest first. */
  history(name: string, before: number | undefined, take: number): Promise<Slice<StoredVersion<Body>>> {
    const query = this.allRows().andWhere({ name, ...(before && { version: LessThan(before) }) });
    return this.slice(query.limit(take), 'v.version', 'DESC');
  }

  /** The current version of each name, or of every definition, holding only a page at a time. */
  async *scanCurrent(names?: string[]): AsyncGenerator<StoredVersion<Body>> {
    for (let after = ''; names?.length !== 0;) {
      const { items, isCut } = await this.currentAfter(after, ROWS_PER_SCAN, { names });
      yield* items;
      if (!isCut && items.length < ROWS_PER_SCAN) return;
      after = items.at(-1)!.name;
    }
  }

  /** All versions of a name, oldest first, a page at a time. */
  async *scanHistory(name: string): AsyncGenerator<StoredVersion<Body>[]> {
    for (let after = 0; ;) {
      const query = this.allRows().andWhere({ name, version: MoreThan(after) });
      const { items } = await this.slice(query.limit(ROWS_PER_SCAN), 'v.version');
      if (items.length === 0) return;
      yield items;
      after = items.at(-1)!.version;
    }
  }

  private allRows(): Query {
    const { manager, tenant_id } = this.rows;
    return manager.createQueryBuilder(VersionRow, 'v').where({ tenant_id, kind: this.kind });
  }

  /** Not a join: until PostgreSQL has analysed a large import, it may compare every name with every other. */
  private currentRows(
    { names, patterns, tag, includeDrafts }: Filter,
    after = '',
    take: number | null = null,
  ): Query {
    const { manager, tenant_id } = this.rows;
    const version = includeDrafts ? 'coalesce(d.pending_draft, d.version)' : 'd.version';
    const conditions = ['tenant_id = :tenant_id', 'kind = :kind', 'name > :after', `${version} IS NOT NULL`];
    if (names) conditions.push('name = ANY (:names)');
    if (patterns) conditions.push('name LIKE ANY (CAST(:patterns AS text[]))');
    if (tag !== undefined) conditions.push(':tag = ANY (tags)');
    const current = `(
      SELECT v.* FROM (SELECT * FROM definitions d WHERE ${conditions.join(' AND ')} ORDER BY name LIMIT :take) d,
      LATERAL (
        SELECT * FROM versions WHERE (tenant_id, kind, name, version) = (d.tenant_id, d.kind, d.name, ${version}) LIMIT 1
      ) v
    )`;
    const values = { names: names?.filter(isPossibleName), patterns, tag, after, take };
    return manager
      .createQueryBuilder()
      .from<VersionRow>(current, 'v')
      .setParameters({ tenant_id, kind: this.kind, ...values });
  }

  private async all(query: Query, limit: ByteLimit): Promise<StoredVersion<Body>[]> {
    const rows = await sizedRows(query, 'v.name', 'ASC', limit.left);
    for (const { bytes } of rows) limit.spend(bytes);
    return rows.flatMap(versionOf<Body>);
  }

  private async slice(
    query: Query,
    sort: string,
    order: 'ASC' | 'DESC' = 'ASC',
  ): Promise<Slice<StoredVersion<Body>>> {
    const rows = await sizedRows(query, sort, order, PAGE_BYTES);
    const items = rows.flatMap(versionOf<Body>);
    return { items, isCut: items.length < rows.length };
  }
}

/** Rows that begin past `maxBytes` come without their bodies, which PostgreSQL then does not read. */
function sizedRows(query: Query, sort: string, order: 'ASC' | 'DESC', maxBytes: number): Promise<SizedRow[]> {
  const bytes = 'octet_length(v.body)';
  const bytesBefore = `sum(${bytes}) OVER (ORDER BY ${sort} ${order} ROWS UNBOUNDED PRECEDING) - ${bytes}`;
  return query
    .select('v.name', 'name')
    .addSelect('v.version', 'version')
    .addSelect('v.created_at', 'created_at')
    .addSelect('v.created_by', 'created_by')
    .addSelect('v.draft_digest IS NOT NULL', 'draft')
    .addSelect(bytes, 'bytes')
    .addSelect(`CASE WHEN ${bytesBefore} < :maxBytes THEN v.body END`, 'body')
    .setParameters({ maxBytes })
    .orderBy(sort, order)
    .getRawMany<SizedRow>();
}

function versionOf<Body>({
  body,
  created_at,
  created_by,
  draft,
  ...fields
}: SizedRow): StoredVersion<Body>[] {
  if (body === null) return [];
  const author = created_by === null ? {} : { created_by: AUTHOR_FORMAT.read(created_by) };
  return [
    {
      ...fields,
      created_at: created_at.toISOString(),
      ...author,
      ...(draft && { draft }),
      body: DEFINITION_FORMAT.read(body) as Body,
    },
  ];
}

/** Leaves out the author, who is no part of a setup or an export. */
export function flatten<Body>({
  name,
  version,
  created_at,
  draft,
  body,
}: StoredVersion<Body>): VersionFields & Body {
  return { name, version, created_at, ...(draft && { draft }), ...body };
}
