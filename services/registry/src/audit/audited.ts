import { type Author, authorOf, type Caller, type Scope } from '#contracts';
import type { LockedRows } from '../storage/transactions';
import { insertEntries, type NewEntry } from './record-audit';

/** What stores a version takes these rows and adds its own entry, so no path to it can leave the entry out. */
export interface AuditedRows extends LockedRows {
  author: Author;
  /** Of the author's key. */
  scopes: Scope[];
  /** Records that the request has changed `target`. */
  audit(target: string, details?: NewEntry['details']): void;
}

/** Wraps a transaction's work, and ends it with one statement that writes all of its entries. */
export function audited<T>(
  caller: Caller,
  { id: action }: { id: string },
  work: (rows: AuditedRows) => Promise<T>,
): (rows: LockedRows) => Promise<T> {
  return async (rows) => {
    const author = authorOf(caller);
    const entries: NewEntry[] = [];
    const audit: AuditedRows['audit'] = (target, details) =>
      entries.push({ action, author, target, details });
    const result = await work({ ...rows, author, scopes: caller.scopes, audit });
    await insertEntries(rows, entries);
    return result;
  };
}
