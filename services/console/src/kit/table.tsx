import { type MouseEvent, type ReactNode, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import type { PagedList } from '../api/queries';
import { Button } from './button';
import { formatCount } from './format';
import { ErrorNotice, ErrorState, Loading } from './states';

export interface Column<Row> {
  header: string;
  hideHeader?: boolean;
  align?: 'right';
  width?: number | string;
  cell: (row: Row) => ReactNode;
}

interface TableProps<Row> {
  label: string;
  columns: readonly Column<Row>[];
  rowKey: (row: Row) => string | number;
  /** Makes the first cell a link, which a click anywhere in the row follows. */
  rowLink?: (row: Row) => string;
  empty?: ReactNode;
}

export function Table<Row>({
  label,
  columns,
  rows,
  rowKey,
  rowLink,
  empty,
}: TableProps<Row> & { rows: readonly Row[] }): ReactNode {
  const navigate = useNavigate();
  if (rows.length === 0 && empty) return <div className="table-frame">{empty}</div>;
  return (
    <div className="table-frame">
      <table className="table" aria-label={label}>
        <thead>
          <tr>
            {columns.map(({ header, hideHeader, align, width }) => (
              <th key={header} scope="col" style={{ width, textAlign: align }}>
                <span className={hideHeader ? 'visually-hidden' : undefined}>{header}</span>
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr
              key={rowKey(row)}
              className={rowLink && 'linked'}
              onClick={(event) => rowLink && isOnRowItself(event) && void navigate(rowLink(row))}
            >
              {columns.map(({ header, hideHeader, align, cell }, index) => (
                <td key={header} data-label={hideHeader ? undefined : header} data-align={align}>
                  {rowLink && index === 0 ? (
                    <Link className="row-link" to={rowLink(row)}>
                      {cell(row)}
                    </Link>
                  ) : (
                    cell(row)
                  )}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** Not on a control, not in a menu or dialog that the row has opened, and not the end of selecting text. */
function isOnRowItself({ target, currentTarget }: MouseEvent): boolean {
  const clicked = target as Element;
  if (!currentTarget.contains(clicked) || getSelection()?.toString()) return false;
  return !clicked.closest('a, button, input, label, select, textarea');
}

const ROWS_AT_ONCE = 100;

/** For rows that have all been read, and may be thousands. */
export function LongTable<Row>({ rows, ...table }: TableProps<Row> & { rows: readonly Row[] }): ReactNode {
  const [shown, setShown] = useState(ROWS_AT_ONCE);
  return (
    <div className="stack">
      <Table rows={rows.slice(0, shown)} {...table} />
      {rows.length > shown && (
        <div className="row load-more">
          <span className="muted small">
            {formatCount(shown)} of {formatCount(rows.length)}
          </span>
          <Button onClick={() => setShown(shown + ROWS_AT_ONCE)}>Show more</Button>
        </div>
      )}
    </div>
  );
}

export function PagedTable<Row>({
  list,
  empty,
  ...table
}: TableProps<Row> & { list: PagedList<Row> }): ReactNode {
  if (!list.rows) {
    return (
      <div className="table-frame">
        {list.error ? <ErrorState error={list.error} onRetry={list.refetch} /> : <Loading />}
      </div>
    );
  }
  return (
    <div className="stack">
      <Table rows={list.rows} empty={list.hasMore ? undefined : empty} {...table} />
      <ErrorNotice error={list.error} />
      {list.hasMore && (
        <Button className="load-more" busy={list.isLoadingMore} onClick={list.loadMore}>
          Load more
        </Button>
      )}
    </div>
  );
}
