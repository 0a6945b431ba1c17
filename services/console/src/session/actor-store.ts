const STORED = 'toolbus.actor';

/** The name that the person at this browser has given, or an empty text. */
export function currentActor(): string {
  return localStorage.getItem(STORED) ?? '';
}

export function keepActor(name: string): void {
  if (name) localStorage.setItem(STORED, name);
  else localStorage.removeItem(STORED);
  // The browser tells only the other tabs.
  window.dispatchEvent(new StorageEvent('storage', { key: STORED }));
}

export function watchActor(listener: () => void): () => void {
  window.addEventListener('storage', listener);
  return () => window.removeEventListener('storage', listener);
}
