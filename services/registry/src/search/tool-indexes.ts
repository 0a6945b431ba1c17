import { setImmediate as nextTurn } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { KeyedQueue } from '#concurrency';
import { type EffectiveTool, ToolbusError } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { MIB } from '../storage/byte-limit';
import { TenantSlots } from '../storage/tenant-slots';
import { type TenantRows, Transactions } from '../storage/transactions';
import { type FindTool, loadTools, type ToolReference } from '../tools/load-tools';
import { MatchingTools } from '../tools/matching-tools';
import type { IndexSource } from './index-source';
import { type Analysis, type IndexedTool, ToolIndex } from './tool-index';

const MAX_INDEXES_BYTES = 128 * MIB;
const MAX_TEXTS_BYTES = 64 * MIB;
/** Bounds one index. No agent reaches as many, and a posting has room for numbers up to 65,535. */
const MAX_TOOLS = 50_000;

const PAGE = { tools: 250, bytes: MIB };
const SLICE_MS = 5;
const CONCURRENT_BUILDS = 2;

interface Changes {
  revision: number;
  /** The names of the tools to read, as many at a time as fit a page. */
  pages: string[][];
  gone: string[];
}

/** Keeps the indexes that were used last, and brings one up to date by reading only the tools that have changed. */
@Injectable()
export class ToolIndexes {
  private readonly indexes = new LRUCache<string, ToolIndex>({ max: 10_000, maxSize: MAX_INDEXES_BYTES });
  /** The newest version of indexed tools, as JSON, which takes a fraction of the memory of its objects. */
  private readonly texts = new LRUCache<IndexedTool, string>({
    maxSize: MAX_TEXTS_BYTES,
    sizeCalculation: (text) => text.length + 500,
  });
  private readonly updates = new KeyedQueue();
  private readonly builds = new TenantSlots(CONCURRENT_BUILDS, 'search indexes');

  constructor(private readonly transactions: Transactions) {}

  /** At `revision` or a later one. Without that, as the tools are now. */
  async get(tenantId: string, source: IndexSource, revision = Infinity): Promise<ToolIndex> {
    const key = tenantId + source.key;
    const held = this.indexes.get(key);
    if (held && held.revision >= revision) return held;
    return this.updates.run(key, async () => {
      const index = this.indexes.get(key) ?? new ToolIndex(source);
      if (index.revision < revision) await this.update(tenantId, index);
      // Setting the same value again would keep its old size.
      this.indexes.delete(key);
      this.indexes.set(key, index, { size: Math.min(index.bytes, MAX_INDEXES_BYTES) });
      return index;
    });
  }

  /** The saved tools behind an index's entries. It reads only those that are not in memory, or are pinned. */
  async read(tenantId: string, index: ToolIndex, tools: IndexedTool[]): Promise<FindTool> {
    const texts = new Map(tools.map((tool) => [tool.name, this.texts.get(tool)]));
    const missing = tools
      .flatMap(({ name }) => index.referencesTo(name))
      .filter(({ name, version }) => version ?? !texts.get(name));
    const findMissing = missing.length > 0 ? await this.load(tenantId, missing) : undefined;
    for (const tool of tools) if (!texts.get(tool.name)) this.keepText(tool, findMissing);
    return (reference) => {
      const text = reference.version ? undefined : texts.get(reference.name);
      return text ? parseStoredJson<EffectiveTool>(text) : findMissing?.(reference);
    };
  }

  private async update(tenantId: string, index: ToolIndex): Promise<void> {
    const { revision, pages, gone } = await this.transactions.read(tenantId, (rows) =>
      listChanges(rows, index),
    );
    const apply = async (): Promise<void> => {
      index.remove(gone);
      for (const names of pages) await this.addPage(tenantId, index, names);
    };
    await (pages.length > 1 ? this.builds.run(tenantId, apply) : apply());
    index.revision = revision;
  }

  private async addPage(tenantId: string, index: ToolIndex, names: string[]): Promise<void> {
    const references = names.flatMap((name) => index.referencesTo(name));
    const findTool = await this.load(tenantId, references);
    const analysed: Analysis[] = [];
    let sliceEnd = 0;
    for (const name of names) {
      if (performance.now() > sliceEnd) {
        await nextTurn();
        sliceEnd = performance.now() + SLICE_MS;
      }
      const analysis = index.analyse(name, findTool);
      if (analysis) analysed.push(analysis);
    }
    for (const tool of index.replace(names, analysed)) this.keepText(tool, findTool);
  }

  /** A page or an answer's length bounds the bytes. */
  private load(tenantId: string, references: ToolReference[]): Promise<FindTool> {
    return this.transactions.read(tenantId, (rows) => loadTools(rows, references, Number.MAX_SAFE_INTEGER));
  }

  private keepText(tool: IndexedTool, findTool: FindTool | undefined): void {
    const saved = findTool?.({ name: tool.name });
    if (saved) this.texts.set(tool, stringifyJson(saved));
  }
}

async function listChanges(rows: TenantRows, index: ToolIndex): Promise<Changes> {
  const [tenant] = await rows.manager.query<{ revision: number }[]>(
    'SELECT revision FROM tenants WHERE id = $1',
    [rows.tenant_id],
  );
  const revision = tenant?.revision ?? 0;
  if (revision === index.revision) return { revision, pages: [], gone: [] };

  const matching = new MatchingTools(rows, index.matches);
  const count = await matching.count();
  if (count > MAX_TOOLS) {
    const detail = `A search covers at most ${MAX_TOOLS} tools, and there are ${count}. Name an agent that has fewer.`;
    throw new ToolbusError('too_large', detail);
  }
  const changed = await matching.changedAfter(index.revision);
  const added = changed.filter(({ name }) => !index.known.has(name));
  // A deletion leaves no row, so it shows only in the count.
  const remaining = index.known.size + added.length > count ? await matching.list() : undefined;
  const names = new Set(remaining?.map(({ name }) => name));
  const gone = remaining ? [...index.known].filter((name) => !names.has(name)) : [];
  return { revision, pages: inPages(changed), gone };
}

function inPages(tools: { name: string; bytes: number }[]): string[][] {
  const pages: string[][] = [];
  let pageBytes = Infinity;
  for (const { name, bytes } of tools) {
    if (pageBytes + bytes > PAGE.bytes || pages.at(-1)?.length === PAGE.tools) {
      pages.push([]);
      pageBytes = 0;
    }
    pages.at(-1)!.push(name);
    pageBytes += bytes;
  }
  return pages;
}
