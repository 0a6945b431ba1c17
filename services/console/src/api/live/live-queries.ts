import { type Query, QueryCache, QueryClient } from '@tanstack/react-query';
import { createContext, use, useCallback, useEffect, useEffectEvent, useSyncExternalStore } from 'react';
import { isTemporary } from '../client';
import { stayConnected } from '../reconnect';
import { listenOnSocket } from '../socket';
import { Refresher } from './refresher';

const RETRIES = 2;
/** A longer wait is shown as the refusal that it is, and the query is read again when it is over. */
const LONGEST_RETRY_WAIT_MS = 2000;
/** How long the first reads wait for the feed, which saves reading them again once it is open. */
const OPENING_MS = 1000;
/** Between two readings of everything. Without the feed, it doubles while nothing happens. A hint can be lost. */
const TIMER_MS = { shortest: 1000, longest: 30_000, withFeed: 300_000 };
/** Only such a key can be a tenant's, and be named in a WebSocket's handshake. */
const TENANT_KEY = /^tb_[\w-]+$/;

/** One key's queries, which it keeps current by the tenant's feed of changes, or else by one timer. */
export class LiveQueries {
  readonly client: QueryClient;
  readonly refresher: Refresher;
  private startReading!: () => void;
  private readonly opening = new Promise<void>((resolve) => (this.startReading = resolve));
  private hasRead = false;
  private hasFeed = false;
  private timerMs = TIMER_MS.shortest;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly key: string) {
    const queryCache = new QueryCache({ onSettled: () => this.refresher.wake() });
    this.refresher = new Refresher(queryCache);
    this.client = new QueryClient({
      queryCache,
      defaultOptions: {
        queries: {
          // The library's only hook around every query function.
          persister: async (read, context, query) => {
            await this.opening;
            this.hasRead = true;
            return this.refresher.read(query, context.signal, () => read(context as never));
          },
          retry: (failures, error) =>
            failures < RETRIES && isTemporary(error) && (error.retryAfterMs ?? 0) <= LONGEST_RETRY_WAIT_MS,
          refetchOnWindowFocus: false,
          // Toolbus is often on this machine, where being offline does not matter.
          networkMode: 'always',
          // Structural sharing copies objects, which would lose the order of keys such as "10".
          structuralSharing: false,
        },
        mutations: { networkMode: 'always' },
      },
    });
  }

  /** Returns how to stop. */
  start(): () => void {
    const leaving = new AbortController();
    const { signal } = leaving;
    const onVisibility = (): void => {
      if (!this.hasFeed) this.refresher.hint();
      this.refresher.wake();
    };
    document.addEventListener('visibilitychange', onVisibility, { signal });
    this.refresher.addEventListener('news', () => this.hurryTimer(), { signal });
    this.setFeed(false);
    if (TENANT_KEY.test(this.key)) this.followChanges(signal);
    else this.startReading();
    return () => {
      leaving.abort();
      clearTimeout(this.timer);
    };
  }

  private followChanges(signal: AbortSignal): void {
    const { startReading, refresher } = this;
    setTimeout(startReading, OPENING_MS);
    const settle = (hasFeed: boolean): void => {
      if (hasFeed && this.hasRead) refresher.hint();
      if (hasFeed !== this.hasFeed && !signal.aborted) this.setFeed(hasFeed);
      startReading();
    };
    const listen = (): Promise<void> =>
      listenOnSocket('/v1/changes/socket', {
        signal,
        onOpen: () => settle(true),
        onEvent: ({ data }) => refresher.hint((data as { kinds: string[] }).kinds),
      });
    // The feed is closed to a key that may not see all of the tenant's work.
    stayConnected(listen, signal, () => settle(false)).catch(() => settle(false));
  }

  private setFeed(hasFeed: boolean): void {
    this.hasFeed = hasFeed;
    this.setTimer(hasFeed ? TIMER_MS.withFeed : TIMER_MS.shortest);
  }

  private hurryTimer(): void {
    if (!this.hasFeed && this.timerMs > TIMER_MS.shortest) this.setTimer(TIMER_MS.shortest);
  }

  private setTimer(ms: number): void {
    clearTimeout(this.timer);
    this.timerMs = ms;
    this.timer = setTimeout(() => {
      this.refresher.hint();
      this.setTimer(this.hasFeed ? ms : Math.min(ms * 2, TIMER_MS.longest));
    }, ms);
  }
}

export const RefresherContext = createContext<Refresher | undefined>(undefined);

/** Has queries read again at the pace of a hint, for a page that learns of a change in some other way. */
export function useOutdate(): (matches: (query: Query) => boolean) => void {
  const refresher = use(RefresherContext)!;
  return useCallback((matches) => refresher.outdate(matches), [refresher]);
}

export function useLimitsChange(listener: () => void): void {
  const refresher = use(RefresherContext)!;
  const onChange = useEffectEvent(listener);
  useEffect(() => {
    const handle = (): void => onChange();
    refresher.addEventListener('limits', handle);
    return () => refresher.removeEventListener('limits', handle);
  }, [refresher]);
}

/** Whether the limit on requests keeps the page from being current. */
export function useIsHeld(): boolean {
  const refresher = use(RefresherContext)!;
  const watch = useCallback(
    (listener: () => void) => {
      refresher.addEventListener('held', listener);
      return () => refresher.removeEventListener('held', listener);
    },
    [refresher],
  );
  return useSyncExternalStore(watch, () => refresher.isHeld);
}
