import { clsx } from 'clsx';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link } from 'react-router';

export function useTitle(title: string): void {
  useEffect(() => {
    document.title = `${title} · Toolbus`;
  }, [title]);
}

interface PageProps {
  title: string;
  description?: ReactNode;
  parent?: { to: string; label: string };
  /** Beside the title. */
  badge?: ReactNode;
  actions?: ReactNode;
  /** `fill` takes the whole window without padding, for a canvas or chat that scrolls by itself. */
  layout?: 'normal' | 'narrow' | 'fill';
  children: ReactNode;
}

export function Page({
  title,
  description,
  parent,
  badge,
  actions,
  layout = 'normal',
  children,
}: PageProps): ReactNode {
  useTitle(title);
  return (
    <div className={clsx('page', `page-${layout}`)}>
      <div className="page-header">
        <div className="page-heading">
          {parent && (
            <>
              <Link to={parent.to}>{parent.label}</Link>
              <ChevronRight />
            </>
          )}
          <h1 className="truncate">{title}</h1>
          {badge}
        </div>
        {actions && <div className="row wrap">{actions}</div>}
      </div>
      <div className="page-body">
        {description && <p className="muted">{description}</p>}
        {children}
      </div>
    </div>
  );
}
