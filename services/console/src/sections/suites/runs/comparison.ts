import type { CaseOutcome } from '#contracts';

/** In the order in which they are shown. */
const CHANGES = ['broke', 'worse', 'fixed', 'better', 'undecided', 'added', 'removed', 'same'] as const;
export type Change = (typeof CHANGES)[number];

export interface ComparedCase {
  name: string;
  change: Change;
  before?: CaseOutcome;
  after?: CaseOutcome;
}

/** Pairs two runs' cases by name. */
export function compareCases(before: readonly CaseOutcome[], after: readonly CaseOutcome[]): ComparedCase[] {
  const [earlier, later] = [byName(before), byName(after)];
  return [...new Set([...later.keys(), ...earlier.keys()])]
    .map((name) => ({ name, before: earlier.get(name), after: later.get(name) }))
    .map((pair) => ({ ...pair, change: changeOf(pair.before, pair.after) }))
    .sort((one, other) => CHANGES.indexOf(one.change) - CHANGES.indexOf(other.change));
}

function byName(cases: readonly CaseOutcome[]): Map<string, CaseOutcome> {
  return new Map(cases.map((outcome) => [outcome.name, outcome]));
}

function changeOf(before: CaseOutcome | undefined, after: CaseOutcome | undefined): Change {
  if (!before) return 'added';
  if (!after) return 'removed';
  // A model that was down, or a run that was cancelled, says nothing of the agent.
  if ([before, after].some(({ status }) => status !== 'passed' && status !== 'failed')) return 'undecided';
  if (before.status !== after.status) return after.status === 'passed' ? 'fixed' : 'broke';
  if (before.pass_rate === after.pass_rate) return 'same';
  return after.pass_rate > before.pass_rate ? 'better' : 'worse';
}
