import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { notFound } from '#contracts';
import { batched, Database } from '#database';
import { stringifyJson } from '#json';
import { MIB } from '../storage/byte-limit';
import { type TenantRows, Transactions } from '../storage/transactions';

const MAX_ENTRIES = 20_000;
const MAX_BYTES = 128 * MIB;
/** What V8 needs for one value, apart from its text. */
const VALUE_BYTES = 40;

interface Entry {
  revision: number;
  value: Promise<unknown>;
}

/**
 * Caches what is resolved from a tenant's definitions until any of them changes. Each use reads the
 * tenant's revision first, so work that starts after a save has returned sees it, on any replica.
 */
@Injectable()
export class RevisionCache {
  private readonly entries = new LRUCache<string, Entry>({ max: MAX_ENTRIES, maxSize: MAX_BYTES });
  private readonly revisionOf: (tenantId: string) => Promise<number | undefined>;

  constructor(
    database: Database,
    private readonly transactions: Transactions,
  ) {
    this.revisionOf = batched(async (ids: string[]) => {
      const rows = await database.query<{ id: string; revision: number }>(
        'SELECT id, revision FROM tenants WHERE id = ANY ($1)',
        [[...new Set(ids)]],
      );
      const revisions = new Map(rows.map(({ id, revision }) => [id, revision]));
      return ids.map((id) => revisions.get(id));
    });
  }

  /** `load` runs in one transaction. A caller that has just read the revision passes it, to save a statement. */
  get<T>(
    tenantId: string,
    request: unknown[],
    load: (rows: TenantRows) => Promise<T>,
    knownRevision?: number,
  ): Promise<T> {
    return this.getAtRevision(tenantId, request, () => this.transactions.read(tenantId, load), knownRevision);
  }

  async getAtRevision<T>(
    tenantId: string,
    request: unknown[],
    load: (revision: number) => Promise<T>,
    knownRevision?: number,
  ): Promise<T> {
    const revision = knownRevision ?? (await this.revisionOf(tenantId));
    if (revision === undefined) throw notFound('tenant', tenantId);
    const key = tenantId + stringifyJson(request);
    const cached = this.entries.get(key);
    if (cached?.revision === revision) return cached.value as Promise<T>;

    // The promise is stored, so that a burst after a change loads once.
    const value = load(revision);
    this.entries.set(key, { revision, value }, { size: key.length });
    const isStillHeld = (): boolean => this.entries.peek(key)?.value === value;
    try {
      const size = key.length + heapBytesOf(stringifyJson(await value));
      if (isStillHeld()) this.entries.set(key, { revision, value }, { size });
    } catch {
      if (isStillHeld()) this.entries.delete(key);
    }
    return value;
  }
}

/** Estimates the memory that the JSON takes when parsed. For `[{},{}]` that is twenty times its length. */
function heapBytesOf(json: string): number {
  let values = 0;
  for (const mark of '{[,') {
    for (let at = json.indexOf(mark); at >= 0; at = json.indexOf(mark, at + 1)) values++;
  }
  return json.length + values * VALUE_BYTES;
}
