import type { ComponentProps, ReactNode } from 'react';
import { Card, formatCount, RankedList, sentenceOf } from '../../kit';
import type { FilterValues } from '../activity/work-filters';
import { Figure, listOf } from './figure';
import styles from './insights.module.css';
import { CALLS, figuresOf, type Subject } from './subjects';
import type { Report } from './use-report';

interface Line {
  name: string;
  label: ReactNode;
  count: number;
  filters: FilterValues;
}

export function Breakdowns({ report, subject }: { report: Report; subject: Subject }): ReactNode {
  const { outcomes, error_codes } = figuresOf(subject, report.totals);
  const rowsOf = (of: Subject, lines: Line[]): ComponentProps<typeof RankedList>['rows'] =>
    lines
      .filter(({ count }) => count > 0)
      .sort((one, other) => other.count - one.count)
      .map(({ name, label, count, filters }) => ({
        key: name,
        amount: count,
        label: (
          <span className="truncate" title={name}>
            {label}
          </span>
        ),
        figure: (
          <Figure to={listOf(of, { ...report.filters, ...filters })} of={name}>
            {formatCount(count)}
          </Figure>
        ),
      }));
  const statuses = Object.entries(outcomes).map(([status, count]) => ({
    name: sentenceOf(status),
    label: sentenceOf(status),
    count,
    filters: { status },
  }));
  const codes = Object.entries(error_codes).map(([error_code, count]) => ({
    name: error_code,
    label: <span className="mono">{error_code}</span>,
    count,
    filters: { error_code },
  }));
  const parameters = report.totals.refused_parameters.map(({ tool, parameter, count }) => ({
    name: `${parameter} of ${tool}`,
    label: (
      <>
        <span className="mono">{parameter}</span> <span className="muted">of {tool}</span>
      </>
    ),
    count,
    filters: { tool, refused_parameter: parameter },
  }));
  return (
    <div className={styles.breakdowns}>
      <Breakdown title="Outcomes" rows={rowsOf(subject, statuses)} />
      <Breakdown title="Error codes" rows={rowsOf(subject, codes)}>
        No {subject.noun} ended with an error.
      </Breakdown>
      <Breakdown title="Parameters that models get wrong" rows={rowsOf(CALLS, parameters)}>
        No call was refused for its arguments.
      </Breakdown>
    </div>
  );
}

interface BreakdownProps extends ComponentProps<typeof RankedList> {
  title: string;
  /** Shown where there are no rows. */
  children?: ReactNode;
}

function Breakdown({ title, rows, children }: BreakdownProps): ReactNode {
  return (
    <Card title={title}>
      {rows.length > 0 ? <RankedList rows={rows} /> : <p className="muted">{children}</p>}
    </Card>
  );
}
