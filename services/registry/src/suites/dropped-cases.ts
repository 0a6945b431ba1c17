import type { Suite } from '#contracts';
import type { Written } from '../batches/history-writer';
import { suiteKind } from './suite-kind';

const NAMED_AT_MOST = 20;

/** Names the cases that a save takes out of a suite: a bundle from git lacks those that were recorded since. */
export function noteDroppedCases({ item, before, after }: Written): string[] {
  if (item.kind.name !== suiteKind.name || !before) return [];
  const namesIn = (body: unknown): string[] => (body as Suite).cases.map(({ name }) => name);
  const kept = new Set(namesIn(after.body));
  const dropped = namesIn(before.body).filter((name) => !kept.has(name));
  if (dropped.length === 0) return [];
  const named = dropped.slice(0, NAMED_AT_MOST).map((name) => JSON.stringify(name));
  const others = dropped.length > named.length ? ` and ${dropped.length - named.length} more` : '';
  return [
    `The suite "${item.name}" loses cases that the bundle lacks: ${named.join(', ')}${others}. Its version ${before.version} keeps them.`,
  ];
}
