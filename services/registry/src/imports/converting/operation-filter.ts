import { invalidField, matchesWildcard } from '#contracts';
import type { OperationLabel } from './source';

interface OperationFilter {
  include?: string[];
  exclude?: string[];
}

function namesOf({ id, operation, tags }: OperationLabel): string[] {
  return [id, operation, ...tags.map((tag) => `tag:${tag}`)];
}

export function matchesAny(patterns: string[], label: OperationLabel): boolean {
  const names = namesOf(label);
  return patterns.some((pattern) => names.some((name) => matchesWildcard(pattern, name)));
}

export function isChosen(label: OperationLabel, { include = ['*'], exclude = [] }: OperationFilter): boolean {
  return matchesAny(include, label) && !matchesAny(exclude, label);
}

/** A mistyped `exclude` would import just what it was meant to keep out. */
export function checkPatternsMatch(labels: OperationLabel[], filter: OperationFilter): void {
  const names = labels.flatMap(namesOf);
  for (const field of ['include', 'exclude'] as const) {
    const index = (filter[field] ?? []).findIndex(
      (pattern) => !names.some((name) => matchesWildcard(pattern, name)),
    );
    if (index >= 0)
      throw invalidField(`${field}[${index}]`, 'matches no operation; a dry_run without it lists them all');
  }
}
