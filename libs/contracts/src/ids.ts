import { v7 } from 'uuid';

export function newId(): string {
  return v7();
}

/** In a `newId`, these digits are the time to about a minute. */
const MINUTE_DIGITS = 8;

/**
 * The same parent and parts always give the same id, so repeated work finds its own row. It starts as its parent
 * does, which keeps new rows on few pages of an index however large the table is.
 */
export function derivedId(parent: string, ...parts: (string | number)[]): string {
  const lower = parent.toLowerCase();
  // Not imported, because the console shares this package.
  const hex = process.getBuiltinModule('node:crypto').hash('sha256', lower + JSON.stringify(parts));
  // A UUID of version 8, whose layout is its maker's to choose.
  const fields = [hex.slice(0, 4), `8${hex.slice(4, 7)}`, `8${hex.slice(7, 10)}`, hex.slice(10, 22)];
  return [lower.slice(0, MINUTE_DIGITS), ...fields].join('-');
}

/** The conversation that a turn opens when it names an agent. Known early, so the gateway can listen first. */
export function conversationOpenedBy(turnId: string): string {
  return derivedId(turnId, 'conversation');
}

/** A run is resumed at most once, so the new run's id is derived from its own. */
export function runThatResumes(runId: string): string {
  return derivedId(runId.toLowerCase(), 'resume');
}
