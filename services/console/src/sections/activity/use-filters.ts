import { useSearchParams } from 'react-router';

export interface Filters<Name extends string> {
  values: Record<Name, string>;
  isFiltered: boolean;
  set(name: Name, value: string): void;
  setAll(changes: Partial<Record<Name, string>>): void;
  clear(): void;
}

/** Filters live in the address, so that a link or the back button brings them back. */
export function useFilters<Name extends string>(...names: Name[]): Filters<Name> {
  const [search, setSearch] = useSearchParams();
  const entries = names.map((name) => [name, search.get(name) ?? ''] as const);
  function setAll(changes: Partial<Record<string, string>>): void {
    // `search` lags behind a change that has not been rendered yet.
    setSearch(withFilters(location.search, changes), { replace: true });
  }
  return {
    values: Object.fromEntries(entries) as Record<Name, string>,
    isFiltered: entries.some(([, value]) => value),
    set: (name, value) => setAll({ [name]: value }),
    setAll,
    clear: () => setSearch({}, { replace: true }),
  };
}

/** An empty value removes its filter. */
export function withFilters(search: string, changes: Partial<Record<string, string>>): URLSearchParams {
  const next = new URLSearchParams(search);
  for (const [name, value] of Object.entries(changes)) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  return next;
}
