import { ArrowUp, Plus, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Button, formatCount, IconButton, sentenceOf } from '../../../kit';
import styles from '../suites.module.css';

const SHOWN_AT_ONCE = 20;

interface ItemListProps<Item> {
  /** One item, as in "Add turn". */
  noun: string;
  items: readonly Item[];
  /** What a new item starts as. Left out where they are added elsewhere. */
  blank?: Item;
  fewest?: number;
  hasFault: (index: number) => boolean;
  onChange: (items: Item[]) => void;
  children: (item: Item, change: (item: Item) => void, index: number) => ReactNode;
}

/** Numbered parts of a case, whose order matters. */
export function ItemList<Item>(props: ItemListProps<Item>): ReactNode {
  const { noun, items, blank, fewest = 0, hasFault, onChange, children } = props;
  // A recorded case can have a thousand results, each with editors of its own.
  const [hidden, setHidden] = useState(Math.max(0, items.length - SHOWN_AT_ONCE));
  const shown = Math.max(SHOWN_AT_ONCE, items.length - hidden);
  // A key follows its item, so that a field's own state, such as a file being read, stays with it.
  const [known, setKeys] = useState<number[]>([]);
  const keys = items.map((_, index) => known[index] ?? Math.max(-1, ...known) + 1 + index - known.length);

  function rearrange(change: <T>(list: readonly T[]) => T[]): void {
    setKeys(change(keys));
    onChange(change(items));
  }

  return (
    <>
      {items.map((item, index) => {
        if (index >= shown && !hasFault(index)) return null;
        const title = `${noun} ${index + 1}`;
        return (
          <div
            key={keys[index]}
            className={`stack ${styles.item}`}
            role="group"
            aria-label={sentenceOf(title)}
          >
            <div className={styles.itemHeader}>
              <span className="grow strong">{sentenceOf(title)}</span>
              {index > 0 && (
                <IconButton
                  label={`Move ${title} up`}
                  icon={ArrowUp}
                  size="small"
                  onClick={() =>
                    rearrange((list) => list.toSpliced(index - 1, 2, list[index]!, list[index - 1]!))
                  }
                />
              )}
              {items.length > fewest && (
                <IconButton
                  label={`Remove ${title}`}
                  icon={X}
                  size="small"
                  onClick={() => rearrange((list) => list.toSpliced(index, 1))}
                />
              )}
            </div>
            {children(item, (changed) => onChange(items.with(index, changed)), index)}
          </div>
        );
      })}
      {items.length > shown ? (
        // No button, which a read-only form would disable.
        <details
          className={styles.more}
          open={false}
          onToggle={({ currentTarget }) =>
            currentTarget.open && setHidden(Math.max(0, hidden - SHOWN_AT_ONCE))
          }
          key={shown}
        >
          <summary>
            Show more ({formatCount(shown)} of {formatCount(items.length)})
          </summary>
        </details>
      ) : (
        blank !== undefined && (
          <div>
            <Button size="small" icon={Plus} onClick={() => onChange([...items, blank])}>
              Add {noun}
            </Button>
          </div>
        )
      )}
    </>
  );
}
