import { clsx } from 'clsx';
import { Check } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'react-router';
import { Button, Card, formatCountOf, Segmented, SelectField, sentenceOf, Table } from '../../kit';
import { withFilters } from '../activity/use-filters';
import { chosenGroup, groupFilters, labelWithout } from '../activity/work-filters';
import styles from './insights.module.css';
import { measureColumns, type Slice } from './measure-figure';
import { figuresOf } from './subjects';
import type { Report } from './use-report';
import { ORDERS, type View } from './use-view';

interface GroupSlice extends Slice {
  group: string | null;
}

interface GroupTableProps {
  report: Report;
  view: View;
  isLoadingMore: boolean;
  onLoadMore: () => void;
  onChoose: () => void;
}

export function GroupTable({
  report,
  view,
  isLoadingMore,
  onLoadMore,
  onChoose,
}: GroupTableProps): ReactNode {
  const { search } = useLocation();
  const { dimension, filters } = report;
  const { subject } = view;
  const rows = report.data
    .map((row): GroupSlice => {
      const group = row[dimension] ?? null;
      return {
        group,
        name: group ?? labelWithout(dimension),
        subject,
        figures: figuresOf(subject, row),
        filters: { ...filters, ...groupFilters(filters, dimension, group) },
      };
    })
    .filter(({ figures }) => figures.count > 0);
  if (rows.length === 0) return null;

  function nameOf({ group, name }: GroupSlice): ReactNode {
    const isChosen = chosenGroup(view.filters, dimension) === group;
    return (
      <Link
        className={clsx('row row-link', styles.group, group === null && styles.unnamed)}
        to={`?${withFilters(search, groupFilters(view.filters, dimension, isChosen ? '' : group))}`}
        aria-current={isChosen || undefined}
        title={name}
        onClick={onChoose}
      >
        {isChosen && <Check />}
        <span className="truncate">{name}</span>
      </Link>
    );
  }

  return (
    <Card
      title={`${subject.label} by ${dimension}`}
      description={`${report.next_cursor ? 'The first ' : ''}${formatCountOf(rows.filter(({ group }) => group !== null).length, dimension)}. Choose one to narrow the charts.`}
      actions={
        <div className="row wrap">
          <Segmented
            label="Group"
            value={view.dimension}
            options={view.dimensions.map((value) => ({ value, label: `By ${value}` }))}
            onChange={(value) => view.set('group_by', value)}
          />
          <SelectField
            label="Order"
            hideLabel
            value={view.sort}
            options={ORDERS}
            onChange={(sort) => view.set('sort', sort === 'count' ? '' : sort)}
          />
        </div>
      }
      flush
    >
      <div className="stack">
        <Table<GroupSlice>
          label={`By ${dimension}`}
          rows={rows}
          rowKey={({ name }) => name}
          columns={[{ header: sentenceOf(dimension), cell: nameOf }, ...measureColumns(subject)]}
        />
        {report.next_cursor && (
          <Button className="load-more" busy={isLoadingMore} onClick={onLoadMore}>
            Load more
          </Button>
        )}
      </div>
    </Card>
  );
}
