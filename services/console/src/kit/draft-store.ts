import { parseStoredJson, stringifyJson } from '#json';

const PREFIX = 'toolbus.draft.';

export interface StoredDraft<T> {
  value: T;
  /** What was saved, as JSON, when the editing began. */
  base: string;
  /** For a definition: the ETag of that, or null if it was new. */
  etag?: string | null;
}

const known = new Map<string, StoredDraft<unknown> | undefined>();
/** Those for which the browser's storage had no room. */
const onlyInMemory = new Set<string>();
const listeners = new Set<() => void>();

function announce(): void {
  for (const listener of listeners) listener();
}

window.addEventListener('beforeunload', (event) => {
  if (onlyInMemory.size > 0) event.preventDefault();
});

// Another tab has changed a draft.
window.addEventListener('storage', ({ key }) => {
  if (!key?.startsWith(PREFIX) || onlyInMemory.has(key.slice(PREFIX.length))) return;
  known.delete(key.slice(PREFIX.length));
  announce();
});

export function watchDrafts(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function readDraft<T>(name: string): StoredDraft<T> | undefined {
  if (!known.has(name)) {
    const text = localStorage.getItem(PREFIX + name);
    known.set(name, text === null ? undefined : parseStoredJson(text));
  }
  return known.get(name) as StoredDraft<T> | undefined;
}

export function writeDraft<T>(name: string, draft: StoredDraft<T> | undefined): void {
  known.set(name, draft);
  onlyInMemory.delete(name);
  try {
    if (draft) localStorage.setItem(PREFIX + name, stringifyJson(draft));
    else localStorage.removeItem(PREFIX + name);
  } catch {
    onlyInMemory.add(name);
  }
  announce();
}

export function draftNames(): string[] {
  const stored = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
  return [...stored.map((key) => key.slice(PREFIX.length)), ...onlyInMemory];
}

export function hasDrafts(): boolean {
  return draftNames().length > 0;
}

export function discardAllDrafts(): void {
  for (const name of draftNames()) writeDraft(name, undefined);
}
