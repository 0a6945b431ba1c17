import { useEffect, useSyncExternalStore } from 'react';

let count = 0;
const listeners = new Set<() => void>();

function add(step: number): void {
  count += step;
  for (const listener of listeners) listener();
}

function watch(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/**
 * For a dialog that edits its own copy of a part of a draft. The draft keeps to the version that the copy came from,
 * or applying the copy would undo a colleague's save without a conflict.
 */
export function useOpenCopy(isOpen = true): void {
  useEffect(() => {
    if (!isOpen) return undefined;
    add(1);
    return () => add(-1);
  }, [isOpen]);
}

export function useHasOpenCopy(): boolean {
  return useSyncExternalStore(watch, () => count > 0);
}
