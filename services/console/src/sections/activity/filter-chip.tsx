import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import styles from './activity.module.css';

export function FilterChip({ label, onRemove }: { label: string; onRemove: () => void }): ReactNode {
  return (
    <button
      type="button"
      className={`badge tone-accent ${styles.chip}`}
      aria-label={`Remove the filter: ${label}`}
      title={label}
      onClick={onRemove}
    >
      <span className="truncate">{label}</span>
      <X />
    </button>
  );
}
