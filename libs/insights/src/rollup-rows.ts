import type { InsightDimension, InsightInterval } from '#contracts';
import type { Ending, WorkKind } from './ending';
import { INTERVALS, periodStartOf } from './periods';

/** The columns that tell work apart. An empty text stands for none. */
export type Labels = Record<InsightDimension | 'status' | 'error_code', string>;

export interface RollupKey extends Labels {
  tenant_id: string;
  interval: InsightInterval;
  breakdown: string;
  /** In milliseconds since 1970. */
  start: number;
  is_test: boolean;
  kind: WorkKind;
}

const NO_LABELS: Labels = { tool: '', agent: '', model: '', status: '', error_code: '' };

export function labelsOf({ tool = '', agent = '', model = '', status, errorCode = '' }: Ending): Labels {
  return { tool, agent, model, status, error_code: errorCode };
}

/** A page groups by one dimension, and is most often narrowed by one more at most. */
const BREAKDOWNS: InsightDimension[][] = [
  ['tool'],
  ['agent'],
  ['model'],
  ['tool', 'agent'],
  ['tool', 'model'],
  ['agent', 'model'],
];

/** The breakdown with the fewest rows that tells these labels apart. */
export function breakdownFor(labels: string[]): string {
  const fitting = BREAKDOWNS.find((names: string[]) => labels.every((label) => names.includes(label)));
  return fitting?.join(',') ?? 'all';
}

/**
 * The rows that count an ending. Those with all its labels serve any filter, but busy days fill ever more of their
 * combinations. So it also counts in a row of each smaller breakdown.
 */
export function rollupKeysOf(tenant_id: string, ending: Ending): RollupKey[] {
  const { kind, createdAt, isTest: is_test = false } = ending;
  const labels = labelsOf(ending);
  const breakdowns = BREAKDOWNS.filter((names) => kind === 'calls' || !names.includes('tool'));
  return INTERVALS.flatMap((interval): RollupKey[] => {
    const shared = { tenant_id, interval, start: periodStartOf(createdAt, interval), is_test, kind };
    return [
      { ...shared, breakdown: 'all', ...labels },
      ...breakdowns.map((names) => ({
        ...shared,
        breakdown: breakdownFor(names),
        ...NO_LABELS,
        ...Object.fromEntries(names.map((name) => [name, labels[name]])),
      })),
    ];
  });
}
