import { type ReactNode, useRef } from 'react';
import { ErrorNotice, Loaded, Loading, Page } from '../../kit';
import { groupFilters } from '../activity/work-filters';
import { Breakdowns } from './breakdowns';
import { GroupTable } from './group-table';
import styles from './insights.module.css';
import { NoWork } from './no-work';
import { PeriodCharts, PeriodTable } from './periods';
import { formatRange } from './ranges';
import { figuresOf } from './subjects';
import { type Report, useReport } from './use-report';
import { useView, type View } from './use-view';
import { RangeControls, ViewControls } from './view-controls';

export function InsightsPage(): ReactNode {
  const view = useView();
  const { dimension, filters } = view;
  const top = useRef<HTMLDivElement>(null);
  const narrowed = useReport(view);
  // The table keeps every group, so that another can be chosen. Until one is, this is the same read.
  const groups = useReport({ ...view, filters: { ...filters, ...groupFilters(filters, dimension, '') } });
  return (
    <Page title="Insights" actions={<RangeControls view={view} />}>
      <div ref={top} className={styles.top}>
        <ViewControls view={view} />
      </div>
      <div
        className={`stack ${styles.report}`}
        aria-busy={narrowed.isPlaceholderData || groups.isPlaceholderData}
      >
        {narrowed.data && <ErrorNotice error={narrowed.error ?? groups.error} />}
        <Loaded query={narrowed}>{(report) => <Overview report={report} view={view} />}</Loaded>
        {groups.data && (
          <GroupTable
            report={groups.data}
            view={view}
            isLoadingMore={groups.isFetchingNextPage}
            onLoadMore={() => void groups.fetchNextPage()}
            onChoose={() => top.current?.scrollIntoView()}
          />
        )}
      </div>
    </Page>
  );
}

function Overview({ report, view }: { report: Report; view: View }): ReactNode {
  const { subject } = view;
  // Such a report is the last one, of one tool, while the next loads.
  if (!report.totals[subject.value]) return <Loading />;
  if (figuresOf(subject, report.totals).count === 0) return <NoWork view={view} />;
  const isTable = view.values.show === 'table';
  const Periods = isTable ? PeriodTable : PeriodCharts;
  return (
    <>
      <Periods report={report} subject={subject} />
      <p className="muted small">
        {formatRange(report)}, in UTC.{' '}
        {subject.list
          ? `Each figure opens its ${subject.noun}s.`
          : 'Activity does not list model requests. Choose Turns to open the work that made them.'}
        {subject.list &&
          !isTable &&
          ' So does a bar: click it, or choose it with the arrow keys and press Enter.'}
      </p>
      <Breakdowns report={report} subject={subject} />
    </>
  );
}
