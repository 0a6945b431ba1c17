// If handlers of large requests filled a byte budget and then made large requests of their own, they could wait for
// each other for ever. So a request carries its depth, which is the number of large requests whose handlers wait
// for it, and each depth has a budget of its own.
import { AsyncLocalStorage } from 'node:async_hooks';
import { headerOf, type NatsMessage } from './nats-message';

const current = new AsyncLocalStorage<{ depth: number }>();

export function depthOf(request: NatsMessage): number {
  return Number(headerOf(request, 'depth')) || 0;
}

/** The header for a request that is made now. Depth 0 needs none. */
export function depthHeader(): string | undefined {
  const depth = current.getStore()?.depth;
  return depth ? String(depth) : undefined;
}

/** The requests that the handler makes have this depth. */
export function withRequestDepth<T>(depth: number, handler: () => Promise<T>): Promise<T> {
  if (depth === 0) return handler();
  const store = { depth };
  // Background work that the handler started keeps the store, but the handler no longer waits for it.
  return current.run(store, handler).finally(() => (store.depth = 0));
}
