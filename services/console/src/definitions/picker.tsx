import { type ReactNode, useState } from 'react';
import { Dialog, Empty, formatCount, TextField } from '../kit';
import styles from './definitions.module.css';

export interface Described {
  name: string;
  description?: string;
  tags?: string[];
}

const MOST_SHOWN = 100;

/** Those that hold every word: first in their name, and then also in their description or tags. */
export function matching<T extends Described>(items: readonly T[], search: string, most = MOST_SHOWN): T[] {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const holdsAll = (text: string): boolean => words.every((word) => text.includes(word));
  const [exact, byName, others]: [T[], T[], T[]] = [[], [], []];
  for (const item of items) {
    const name = item.name.toLowerCase();
    if (holdsAll(name)) (name === words[0] ? exact : byName).push(item);
    else if (holdsAll(`${name} ${item.description ?? ''} ${item.tags?.join(' ') ?? ''}`.toLowerCase()))
      others.push(item);
  }
  return [...exact, ...byName, ...others].slice(0, most);
}

interface PickerProps {
  title: string;
  items: readonly Described[];
  /** Where there are no items at all. */
  empty: ReactNode;
  onPick: (name: string) => void;
  onClose: () => void;
  /** Below the items. */
  children?: ReactNode;
}

/** Enter in the search picks the first match. */
export function Picker({ title, items, empty, onPick, onClose, children }: PickerProps): ReactNode {
  const [search, setSearch] = useState('');
  const found = matching(items, search, Infinity);
  const shown = found.slice(0, MOST_SHOWN);

  function pick(name: string): void {
    onPick(name);
    onClose();
  }

  return (
    <Dialog open title={title} onOpenChange={onClose} onSubmit={() => shown[0] && pick(shown[0].name)}>
      {items.length === 0 ? (
        empty
      ) : (
        <>
          <TextField
            label="Search"
            hideLabel
            placeholder="Search"
            autoFocus
            value={search}
            onChange={setSearch}
          />
          {shown.length === 0 && <Empty title="Nothing matches" />}
          <div className={styles.choices}>
            {shown.map(({ name, description }) => (
              <button key={name} type="button" className={styles.choice} onClick={() => pick(name)}>
                <span className="strong truncate">{name}</span>
                <span className="muted small truncate">{description}</span>
              </button>
            ))}
          </div>
          {found.length > shown.length && (
            <p className="muted small">
              The first {shown.length} of {formatCount(found.length)}. Type to narrow them down.
            </p>
          )}
        </>
      )}
      {children}
    </Dialog>
  );
}
