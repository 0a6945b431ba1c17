import type { Query, QueryCache } from '@tanstack/react-query';
import { stringifyJson } from '#json';
import { isTemporary, withLowPriority } from '../client';
import { RequestAllowance } from './request-allowance';
import { watchOf } from './watched-paths';

/** Between two reads of one query. It doubles while they bring nothing new, as hints may be of other work. */
const GAP_MS = { shortest: 200, longest: 4000 };
/** A query that is slow to read gets this many times as long to rest. */
const REST_FACTOR = 3;
/** Changes come in bursts, which need only one read. */
const BURST_MS = 50;
const OUTAGE_PAUSE_MS = 2000;

/**
 * Reads outdated queries again, the longest waiting first, and only in a tab that is shown. Its events are `held`,
 * `news`, and `limits`, when the tenant's or a user's may have changed.
 */
export class Refresher extends EventTarget {
  readonly allowance = new RequestAllowance();
  /** The limit on requests keeps the page from being current. A change of this is a `held` event. */
  isHeld = false;
  private readonly outdated = new Set<Query>();
  private readonly paces = new WeakMap<Query, { gapMs: number; restsUntil: number }>();
  private pausedUntil = 0;
  private starting?: Query;
  private timer?: { at: number; id: ReturnType<typeof setTimeout> };

  constructor(private readonly cache: QueryCache) {
    super();
  }

  /** Without `kinds`, everything may have changed. */
  hint(kinds?: readonly string[]): void {
    // The limit may have been raised.
    if (kinds?.includes('account')) {
      this.pausedUntil = 0;
      this.allowance.reset();
    }
    if (kinds?.includes('account') || kinds?.includes('users')) this.dispatchEvent(new Event('limits'));
    // One that is not stale has a `staleTime`, because it is too costly to keep current.
    for (const query of this.cache.findAll({ type: 'active', stale: true })) {
      const isHinted = watchOf(query.queryKey[0]).kinds.some((kind) => kinds?.includes(kind) ?? true);
      if (isHinted && query.meta?.live !== false) this.outdated.add(query);
    }
    this.wake();
  }

  /** For queries that are known to have changed, which therefore need no rest. */
  outdate(matches: (query: Query) => boolean): void {
    for (const query of this.cache.findAll({ type: 'active', predicate: matches })) {
      this.outdated.add(query);
      this.paces.delete(query);
    }
    this.wake(BURST_MS);
  }

  wake(inMs = 0): void {
    const at = Date.now() + inMs;
    if (this.timer && this.timer.at <= at) return;
    clearTimeout(this.timer?.id);
    this.timer = { at, id: setTimeout(() => this.refreshNext(), inMs) };
  }

  /** Every read of a query goes through here. A read that brings news, or that a person caused, is a `news` event. */
  async read<T>(query: Query, signal: AbortSignal, perform: () => T | Promise<T>): Promise<T> {
    const isRefresh = this.starting === query;
    if (isRefresh) this.starting = undefined;
    const tally = isRefresh ? withLowPriority(signal) : undefined;
    const known = query.state.status === 'success' ? (query.state.data as T) : undefined;
    const startedAt = Date.now();
    // One more page of a list leaves the others as old as they were.
    if (!query.state.fetchMeta?.fetchMore) this.outdated.delete(query);
    let isNew = !isRefresh;
    try {
      const data = await perform();
      if (!isRefresh) return data;
      this.hold(false);
      // Equal data stays the same object, so that nothing is drawn anew under the pointer.
      isNew = known === undefined || stringifyJson(data) !== stringifyJson(known);
      return isNew ? data : known!;
    } catch (error) {
      // A refresh that another read has cut short is still owed, and no hint tells of the end of an outage.
      if (signal.aborted ? isRefresh : known !== undefined && isTemporary(error)) this.outdated.add(query);
      if (!isTemporary(error)) throw error;
      const isLimit = error.code === 'rate_limited';
      if (!isRefresh && !isLimit) throw error;
      this.outdated.add(query);
      this.pausedUntil = Date.now() + (error.retryAfterMs ?? OUTAGE_PAUSE_MS);
      if (known === undefined) throw error;
      if (isLimit) this.hold(true);
      return known;
    } finally {
      if (tally) this.allowance.spend(tally.requests, Date.now());
      this.rest(query, isNew, isRefresh ? Date.now() - startedAt : 0);
      if (isNew) this.dispatchEvent(new Event('news'));
    }
  }

  private rest(query: Query, isNew: boolean, tookMs: number): void {
    const before = this.paces.get(query)?.gapMs ?? GAP_MS.shortest;
    const gapMs = isNew ? GAP_MS.shortest : Math.min(before * 2, GAP_MS.longest);
    const restMs = Math.max(gapMs, watchOf(query.queryKey[0]).gapMs ?? 0, tookMs * REST_FACTOR);
    this.paces.set(query, { gapMs, restsUntil: Date.now() + restMs });
  }

  private refreshNext(): void {
    this.timer = undefined;
    for (const query of this.outdated) if (!isWorthReading(query)) this.outdated.delete(query);
    const now = Date.now();
    if (this.outdated.size === 0 && this.cache.findAll({ fetchStatus: 'fetching' }).length === 0)
      this.hold(false);
    if (document.hidden) return;
    const notBefore = Math.max(this.pausedUntil, this.allowance.freeAt);
    let nextAt = Infinity;
    for (const query of this.outdated) {
      // A read that began before the hint may have missed the change, so another follows it.
      if (query.state.fetchStatus !== 'idle') continue;
      const dueAt = Math.max(notBefore, this.paces.get(query)?.restsUntil ?? 0);
      if (dueAt <= now) return this.refresh(query);
      nextAt = Math.min(nextAt, dueAt);
    }
    if (nextAt < Infinity) this.wake(nextAt - now);
  }

  private refresh(query: Query): void {
    this.starting = query;
    // The query's own state holds a failure.
    query.fetch().catch(() => undefined);
    // So that one read which hangs does not hold up the others.
    this.wake(GAP_MS.shortest);
  }

  private hold(isHeld: boolean): void {
    if (this.isHeld === isHeld) return;
    this.isHeld = isHeld;
    this.dispatchEvent(new Event('held'));
  }
}

/** Reading again what was refused outright would only swap the refusal for a spinner and back. */
function isWorthReading(query: Query): boolean {
  const { data, error } = query.state;
  return query.isActive() && (data !== undefined || !error || isTemporary(error));
}
