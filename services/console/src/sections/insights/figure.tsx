import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { withFilters } from '../activity/use-filters';
import type { FilterValues } from '../activity/work-filters';
import styles from './insights.module.css';
import type { Subject } from './subjects';

/** The address of the work behind a figure. Insights count only what has ended. */
export function listOf({ list }: Subject, filters: FilterValues): string | undefined {
  return list && `${list}?${withFilters('', { ...filters, ended: 'true' })}`;
}

interface FigureProps {
  to: string | undefined;
  /** What it is a figure of, for whoever hears the link by itself. */
  of: string;
  children: string;
}

export function Figure({ to, of, children }: FigureProps): ReactNode {
  if (!to) return children;
  return (
    <Link className={styles.figure} to={to} aria-label={`${of}: ${children}`}>
      {children}
    </Link>
  );
}
