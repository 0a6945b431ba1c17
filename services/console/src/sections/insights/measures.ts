import type { InsightFigures } from '#contracts';
import { sentenceOf, type Unit, UNITS } from '../../kit';
import { chartColour } from '../../kit/chart';
import { costOf, type Subject } from './subjects';

/** One series of a chart, which is also one column of a table. */
export interface Measure {
  label: string;
  colour: string;
  unit: Unit;
  /** Undefined where there is nothing to measure. */
  amountOf: (figures: InsightFigures) => number | undefined;
  /** Set where it counts only the work that ended so. */
  status?: string;
}

export interface Topic {
  title: string;
  measures: Measure[];
  /** Its measures are parts of a whole. */
  isStacked?: boolean;
  /** In place of a chart that has no bar. */
  whenEmpty?: string;
}

export function topicsOf({ label, costLabel, failures }: Subject): Topic[] {
  const { count, duration, money } = UNITS;
  return [
    {
      title: 'Volume',
      measures: [{ label, colour: chartColour(0), unit: count, amountOf: (figures) => figures.count }],
    },
    {
      title: 'Failures',
      isStacked: true,
      whenEmpty: 'Nothing failed.',
      measures: failures.map((status) => ({
        label: sentenceOf(status),
        colour: chartColour(status === 'failed' ? 3 : 2),
        unit: count,
        amountOf: ({ outcomes }) => outcomes[status] ?? 0,
        status,
      })),
    },
    {
      title: 'Latency',
      whenEmpty: 'Nothing was timed. A call that sends nothing has no latency.',
      measures: [
        { label: 'Median', colour: chartColour(1), unit: duration, amountOf: (one) => one.latency_ms?.p50 },
        {
          label: '95th percentile',
          colour: chartColour(0),
          unit: duration,
          amountOf: (one) => one.latency_ms?.p95,
        },
      ],
    },
    {
      title: 'Cost',
      whenEmpty: 'Nothing had a price. Models have theirs under Settings, and calls in your plan.',
      measures: [{ label: costLabel, colour: chartColour(1), unit: money, amountOf: costOf }],
    },
  ];
}
