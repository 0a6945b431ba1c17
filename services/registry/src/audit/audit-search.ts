import { type Static, Type } from '@sinclair/typebox';
import { type AuditEntry, type GetAuditCsv, Id, type PayloadOf } from '#contracts';
import { type JsonObject, parseStoredJson } from '#json';
import type { Vault } from '../secrets/vault';
import type { TenantRows } from '../storage/transactions';
import { timeRangeOf } from './time-range';
import { findUserDigester } from './user-digest';

export type AuditFilters = PayloadOf<typeof GetAuditCsv>['query'];

/** Entries are sorted by time, in milliseconds, and then by id. */
export const Position = Type.Object({ at: Type.Integer({ minimum: 0, maximum: Date.UTC(9999, 0) }), id: Id });
export type Position = Static<typeof Position>;

export function positionOf({ at, id }: AuditEntry): Position {
  return { at: Date.parse(at), id };
}

interface EntryRow extends Pick<AuditEntry, 'id' | 'action' | 'target' | 'key_id' | 'key_name'> {
  at: Date;
  actor: string | null;
  user_digest: string | null;
  details: string | null;
}

const COLUMNS = 'id, at, action, target, key_id, key_name, actor, user_digest, details';
const NEWEST_FIRST = 'ORDER BY at DESC, id DESC';

/** The entries of one tenant that pass some filters. Each filter has an index. */
export class AuditSearch {
  private constructor(
    private readonly rows: TenantRows,
    private readonly condition: string,
    private readonly values: unknown[],
  ) {}

  static async of(rows: TenantRows, vault: Vault, filters: AuditFilters): Promise<AuditSearch> {
    const { action, target, key_id, actor, user } = filters;
    const { from, to } = timeRangeOf(filters);
    const digester = (user ?? actor) === undefined ? undefined : await findUserDigester(rows, vault);
    // Without a key there are no digests, and no digest is empty.
    const digestOf = (id: string): string => digester?.(id) ?? '';
    const tests = Object.entries({
      'tenant_id = ?': rows.tenant_id,
      'action = ?': action,
      'target = ?': target,
      'key_id = ?': key_id,
      'actor = ANY (?)': actor && [actor, digestOf(actor)],
      'user_digest = ?': user && digestOf(user),
      'at >= ?': from,
      'at <= ?': to,
    }).filter(([, value]) => value !== undefined);
    const condition = tests.map(([test], index) => test.replace('?', () => `$${index + 1}`)).join(' AND ');
    return new AuditSearch(
      rows,
      condition,
      tests.map(([, value]) => value),
    );
  }

  async newest(take: number, before?: Position): Promise<AuditEntry[]> {
    const next = this.values.length + 1;
    const older = before ? `AND (at, id) < ($${next + 1}, $${next + 2})` : '';
    const found = await this.rows.manager.query<EntryRow[]>(
      `SELECT ${COLUMNS} FROM audit_entries WHERE ${this.condition} ${older} ${NEWEST_FIRST} LIMIT $${next}`,
      [...this.values, take, ...(before ? [new Date(before.at), before.id] : [])],
    );
    return found.map(entryOf);
  }

  /** The number and size of the newest, without reading them. */
  async measure(take: number): Promise<{ count: number; bytes: number }> {
    const [size] = await this.rows.manager.query<[{ count: number; bytes: number }]>(
      `SELECT count(*)::int AS count, coalesce(sum(bytes), 0)::float8 AS bytes FROM (
         SELECT octet_length(concat(action, target, key_name, actor)) + coalesce(octet_length(details), 0) AS bytes
         FROM audit_entries WHERE ${this.condition} ${NEWEST_FIRST} LIMIT $${this.values.length + 1}
       ) newest`,
      [...this.values, take],
    );
    return size;
  }
}

function entryOf(row: EntryRow): AuditEntry {
  return {
    ...row,
    at: row.at.toISOString(),
    actor: row.actor ?? undefined,
    user_digest: row.user_digest ?? undefined,
    details: row.details === null ? undefined : parseStoredJson<JsonObject>(row.details),
  };
}
