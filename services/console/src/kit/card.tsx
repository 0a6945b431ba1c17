import { Fragment, type ReactNode } from 'react';

interface CardProps {
  title?: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** Without padding, for a table or a list. */
  flush?: boolean;
  children: ReactNode;
}

export function Card({ title, description, actions, flush, children }: CardProps): ReactNode {
  return (
    <section className="card" aria-label={title}>
      {title && (
        <div className="card-header">
          <div>
            <h2>{title}</h2>
            {description && <p className="muted">{description}</p>}
          </div>
          {actions && <div className="row">{actions}</div>}
        </div>
      )}
      <div className={flush ? 'card-flush' : 'card-body stack'}>{children}</div>
    </section>
  );
}

export function Stat({
  label,
  value,
  children,
}: {
  label: string;
  value: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="card stat" role="group" aria-label={label}>
      <p className="muted">{label}</p>
      <p className="stat-value">{value}</p>
      {children}
    </div>
  );
}

const NEARLY_FULL = 0.8;

export function Meter({ label, value, max }: { label: string; value: number; max: number }): ReactNode {
  const share = value >= max ? 1 : value / max;
  const tone = share === 1 ? 'danger' : share >= NEARLY_FULL ? 'warning' : 'accent';
  return (
    <div
      className={`meter tone-${tone}`}
      role="meter"
      aria-label={label}
      aria-valuemin={0}
      aria-valuemax={max}
      aria-valuenow={Math.min(value, max)}
    >
      <div style={{ width: `${share * 100}%` }} />
    </div>
  );
}

export function Progress({ label, done, total }: { label: string; done: number; total: number }): ReactNode {
  return (
    <div
      className="meter tone-accent"
      role="progressbar"
      aria-label={label}
      aria-valuemax={total}
      aria-valuenow={done}
    >
      <div style={{ width: `${(done / (total || 1)) * 100}%` }} />
    </div>
  );
}

/** Names with their values. One whose value is undefined is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts)
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}
