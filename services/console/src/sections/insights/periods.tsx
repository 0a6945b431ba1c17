import type { ReactNode } from 'react';
import { LongTable, sentenceOf } from '../../kit';
import { measureColumns } from './measure-figure';
import { topicsOf } from './measures';
import { formatPeriod, periodFilters } from './ranges';
import { figuresOf, type Subject } from './subjects';
import { type PeriodSlice, TopicChart } from './topic-chart';
import type { Report } from './use-report';

interface PeriodsProps {
  report: Report;
  subject: Subject;
}

function periodsOf({ report: { series, interval, filters }, subject }: PeriodsProps): PeriodSlice[] {
  return series.map((period) => ({
    start: period.start,
    name: formatPeriod(period.start, interval),
    subject,
    figures: figuresOf(subject, period),
    filters: { ...filters, ...periodFilters(period.start, interval) },
  }));
}

export function PeriodCharts({ report, subject }: PeriodsProps): ReactNode {
  const total = {
    name: 'in all',
    subject,
    figures: figuresOf(subject, report.totals),
    filters: report.filters,
  };
  const periods = periodsOf({ report, subject });
  return (
    <div className="charts">
      {topicsOf(subject).map((topic) => (
        <TopicChart
          key={topic.title}
          topic={topic}
          total={total}
          periods={periods}
          interval={report.interval}
        />
      ))}
    </div>
  );
}

/** What the charts show, newest first and without the periods in which nothing ended. */
export function PeriodTable({ report, subject }: PeriodsProps): ReactNode {
  return (
    <LongTable<PeriodSlice>
      label={`By ${report.interval}`}
      rows={periodsOf({ report, subject })
        .filter(({ figures }) => figures.count > 0)
        .reverse()}
      rowKey={({ start }) => start}
      columns={[
        { header: sentenceOf(report.interval), cell: ({ name }) => <span className="nowrap">{name}</span> },
        ...measureColumns(subject),
      ]}
    />
  );
}
