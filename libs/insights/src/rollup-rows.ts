import { INSIGHT_DIMENSIONS, type InsightDimension, type InsightInterval } from '#contracts';
import type { Ending, WorkKind } from './ending';
import { INTERVALS, periodStartOf } from './periods';

/** The columns that tell work apart. An empty text stands for none. */
export type Labels = Record<InsightDimension | 'status' | 'error_code', string>;

export interface RollupKey extends Labels {
  tenant_id: string;
  interval: InsightInterval;
  breakdown: InsightDimension | 'all';
  /** In milliseconds since 1970. */
  start: number;
  is_test: boolean;
  kind: WorkKind;
}

const NO_LABELS: Labels = { tool: '', agent: '', model: '', status: '', error_code: '' };

export function labelsOf({ tool = '', agent = '', model = '', status, errorCode = '' }: Ending): Labels {
  return { tool, agent, model, status, error_code: errorCode };
}

/**
 * The rows that count an ending. Those with all its labels serve any filter, but busy days fill ever more of their
 * combinations. So it also counts in a row for its tool, its agent and its model alone, which an unfiltered page reads.
 */
export function rollupKeysOf(tenant_id: string, ending: Ending): RollupKey[] {
  const { kind, createdAt, isTest: is_test = false } = ending;
  const labels = labelsOf(ending);
  return INTERVALS.flatMap((interval): RollupKey[] => {
    const shared = { tenant_id, interval, start: periodStartOf(createdAt, interval), is_test, kind };
    const dimensions = INSIGHT_DIMENSIONS.filter((name) => name !== 'tool' || kind === 'calls');
    return [
      { ...shared, breakdown: 'all', ...labels },
      ...dimensions.map((name) => ({ ...shared, breakdown: name, ...NO_LABELS, [name]: labels[name] })),
    ];
  });
}
