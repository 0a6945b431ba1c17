import { type ReactNode, useState } from 'react';
import { Button } from './button';
import { formatCount } from './format';

const SHOWN_AT_FIRST = 6;

interface RankedRow {
  key: string;
  amount: number;
  label: ReactNode;
  /** The amount, as it is shown. */
  figure: ReactNode;
}

/** Takes its rows with the largest first, and draws each as a share of that one. */
export function RankedList({ rows }: { rows: readonly RankedRow[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  return (
    <>
      <ol className="ranked-list">
        {rows.slice(0, showsAll ? undefined : SHOWN_AT_FIRST).map(({ key, amount, label, figure }) => (
          <li key={key}>
            <div className="row between">
              {label}
              <span>{figure}</span>
            </div>
            <div className="ranked-bar" style={{ width: `${(amount / rows[0]!.amount) * 100}%` }} />
          </li>
        ))}
      </ol>
      {rows.length > SHOWN_AT_FIRST && (
        <Button size="small" variant="ghost" onClick={() => setShowsAll(!showsAll)}>
          {showsAll ? 'Show fewer' : `Show all ${formatCount(rows.length)}`}
        </Button>
      )}
    </>
  );
}
