import type { ReactNode } from 'react';
import type { InsightFigures } from '#contracts';
import type { Column } from '../../kit';
import type { FilterValues } from '../activity/work-filters';
import { Figure, listOf } from './figure';
import { type Measure, topicsOf } from './measures';
import type { Subject } from './subjects';

const SHARE = new Intl.NumberFormat('en', { style: 'percent', maximumSignificantDigits: 2 });

/** Some of the work: all that the page shows, a group's, or a period's. */
export interface Slice {
  name: string;
  subject: Subject;
  figures: InsightFigures;
  filters: FilterValues;
}

export function listBehind({ subject, filters }: Slice, { status }: Measure): string | undefined {
  return listOf(subject, { ...filters, status });
}

export function MeasureFigure({ slice, measure }: { slice: Slice; measure: Measure }): ReactNode {
  const { figures } = slice;
  const amount = measure.amountOf(figures);
  if (amount === undefined) return <span className="muted">–</span>;
  const text = measure.unit.format(amount);
  if ((measure.status ? amount : figures.count) === 0) return <span className="muted">{text}</span>;
  return (
    <span className="nowrap">
      <Figure to={listBehind(slice, measure)} of={`${measure.label}, ${slice.name}`}>
        {text}
      </Figure>
      {measure.status && <span className="muted small"> ({SHARE.format(amount / figures.count)})</span>}
    </span>
  );
}

export function measureColumns(subject: Subject): Column<Slice>[] {
  return topicsOf(subject)
    .flatMap(({ measures }) => measures)
    .map((measure) => ({
      header: measure.label,
      align: 'right',
      cell: (slice) => <MeasureFigure slice={slice} measure={measure} />,
    }));
}
