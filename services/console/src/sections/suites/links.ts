import { path } from '../../api';

export function caseLink(suite: string, name: string): string {
  return path`/suites/${suite}?case=${name}`;
}

export function runLink(id: string): string {
  return path`/suites/runs/${id}`;
}

export function comparisonLink(before: string, after: string): string {
  return path`/suites/runs/${after}/against/${before}`;
}
