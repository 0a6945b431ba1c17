import type { InsightFigures } from '#contracts';

/** A kind of work that insights count. */
export interface Subject {
  value: 'calls' | 'turns' | 'model_calls';
  label: string;
  noun: string;
  costLabel: string;
  /** Where Activity lists it, if it does. */
  list?: string;
  /** The statuses that count as failures. */
  failures: readonly string[];
}

export const CALLS: Subject = {
  value: 'calls',
  label: 'Calls',
  noun: 'call',
  costLabel: 'Tool cost',
  list: '/activity',
  failures: ['failed', 'unknown'],
};
const TURNS: Subject = {
  value: 'turns',
  label: 'Turns',
  noun: 'turn',
  costLabel: 'Model cost',
  list: '/activity/turns',
  failures: ['failed'],
};
const MODEL_REQUESTS: Subject = {
  value: 'model_calls',
  label: 'Model requests',
  noun: 'model request',
  costLabel: 'Model cost',
  failures: ['failed'],
};
export const SUBJECTS = [CALLS, TURNS, MODEL_REQUESTS];

const NO_WORK: InsightFigures = { count: 0, outcomes: {}, error_codes: {}, latency_ms: null, cost_micros: 0 };

export function figuresOf(
  subject: Subject,
  row: Partial<Record<Subject['value'], InsightFigures>>,
): InsightFigures {
  return row[subject.value] ?? NO_WORK;
}

export function costOf({ cost_micros }: InsightFigures): number {
  return Number(String(cost_micros));
}
