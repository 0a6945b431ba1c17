import { type ReactNode, useState } from 'react';
import { Button, formatCount } from '../../../kit';
import styles from '../suites.module.css';

const SHOWN_AT_ONCE = 50;

interface ListProps<Item> {
  label: string;
  items: readonly Item[];
  /** Stands beside the case's name. */
  summaryOf: (item: Item) => ReactNode;
  children: (item: Item) => ReactNode;
}

/** A run's cases, which may be hundreds. */
export function OutcomeList<Item extends { name: string }>({
  label,
  items,
  summaryOf,
  children,
}: ListProps<Item>): ReactNode {
  const [shown, setShown] = useState(SHOWN_AT_ONCE);
  return (
    <>
      <ul className={`card ${styles.outcomes}`} aria-label={label}>
        {items.slice(0, shown).map((item, index) => (
          <li key={index} className="stack tight" aria-label={item.name}>
            <div className="row between wrap">
              <h2>{item.name}</h2>
              <div className="row wrap">{summaryOf(item)}</div>
            </div>
            {children(item)}
          </li>
        ))}
      </ul>
      {items.length > shown && (
        <div className="row load-more">
          <span className="muted small">
            {formatCount(shown)} of {formatCount(items.length)}
          </span>
          <Button onClick={() => setShown(shown + SHOWN_AT_ONCE)}>Show more</Button>
        </div>
      )}
    </>
  );
}
