import { Play } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SuiteRunSummary } from '#contracts';
import { usePages } from '../../../api';
import { ButtonLink, type Column, Empty, PagedTable, RelativeTime, StatusBadge } from '../../../kit';
import { shortId } from '../../activity/calls/summaries';
import { comparisonLink, runLink } from '../links';
import { subjectOf, tallyOf } from './run-texts';

/** The runs of one suite, or of all. */
export function RunTable({ suite }: { suite?: string }): ReactNode {
  const runs = usePages<SuiteRunSummary>('/v1/suite-runs', { query: { suite } });
  const { rows = [] } = runs;

  function compareButton(run: SuiteRunSummary): ReactNode {
    const before = rows.slice(rows.indexOf(run) + 1).find((other) => other.suite === run.suite);
    return (
      before && (
        <ButtonLink size="small" to={comparisonLink(before.id, run.id)}>
          Compare
        </ButtonLink>
      )
    );
  }

  const columns: Column<SuiteRunSummary>[] = [
    { header: 'Run', cell: ({ id }) => <span className="mono">{shortId(id)}</span> },
    ...(suite ? [] : [{ header: 'Suite', cell: (run: SuiteRunSummary) => run.suite }]),
    { header: 'Status', cell: ({ status }) => <StatusBadge status={status} /> },
    { header: 'Cases', cell: (run) => <span className="nowrap">{tallyOf(run)}</span> },
    { header: 'Agent', cell: (run) => <span className="nowrap">{subjectOf(run)}</span> },
    { header: 'Repeats', align: 'right', cell: ({ repeats }) => repeats },
    { header: 'Started', align: 'right', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
    { header: 'Comparison', hideHeader: true, align: 'right', cell: compareButton },
  ];
  return (
    <PagedTable
      label="Runs"
      list={runs}
      columns={columns}
      rowKey={({ id }) => id}
      rowLink={({ id }) => runLink(id)}
      empty={<Empty icon={Play} title="No runs yet" />}
    />
  );
}
