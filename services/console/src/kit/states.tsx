import { CircleAlert, CircleCheck, Inbox, Info, LoaderCircle, Lock } from 'lucide-react';
import { type LucideIcon, SearchX, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import { hasCode, messageOf } from '../api/problems';
import type { Tone } from './badge';
import { Button } from './button';

interface EmptyProps {
  icon?: LucideIcon;
  title: string;
  action?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon = Inbox, title, action, children }: EmptyProps): ReactNode {
  return (
    <div className="empty">
      <span className="empty-icon">
        <Icon />
      </span>
      <p className="empty-title">{title}</p>
      {children && <p className="muted">{children}</p>}
      {action && <div className="row">{action}</div>}
    </div>
  );
}

export function Loading({ label = 'Loading' }: { label?: string }): ReactNode {
  return (
    <div className="loading" role="status">
      <LoaderCircle className="spin" />
      {label}…
    </div>
  );
}

/** In place of what could not be read. */
export function ErrorState({
  error,
  onRetry,
  action,
}: {
  error: unknown;
  onRetry?: () => unknown;
  action?: ReactNode;
}): ReactNode {
  const look = hasCode(error, 'not_found')
    ? { icon: SearchX, title: 'Not found' }
    : hasCode(error, 'forbidden')
      ? { icon: Lock, title: 'Your key cannot see this' }
      : undefined;
  const actions = (
    <>
      {onRetry && !look && <Button onClick={() => onRetry()}>Try again</Button>}
      {action}
    </>
  );
  return (
    <div role="alert">
      <Empty icon={TriangleAlert} title="This could not be loaded" {...look} action={actions}>
        {messageOf(error)}
      </Empty>
    </div>
  );
}

interface LoadedProps<T> {
  query: { data: T | undefined; error: unknown; refetch: () => unknown };
  children: (data: T) => ReactNode;
  /** It has no edits to keep, and so goes once the server no longer has it, as after an erasure. */
  readOnly?: boolean;
}

/** What has been read stays, with any edits inside it, when reading it again fails. */
export function Loaded<T>({ query, children, readOnly }: LoadedProps<T>): ReactNode {
  const isGone = readOnly && hasCode(query.error, 'not_found');
  if (query.data !== undefined && !isGone) return children(query.data);
  return query.error ? <ErrorState error={query.error} onRetry={query.refetch} /> : <Loading />;
}

const NOTICE_ICONS = {
  neutral: Info,
  accent: Info,
  success: CircleCheck,
  warning: TriangleAlert,
  danger: CircleAlert,
};

export function Notice({
  tone = 'neutral',
  action,
  children,
}: {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}): ReactNode {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className={`notice tone-${tone}`} role={tone === 'danger' ? 'alert' : 'status'}>
      <Icon />
      <div className="grow">{children}</div>
      {action}
    </div>
  );
}

/** Why an action failed. It shows nothing without an error. */
export function ErrorNotice({ error, action }: { error: unknown; action?: ReactNode }): ReactNode {
  if (!error) return null;
  return (
    <Notice tone="danger" action={action}>
      {messageOf(error)}
    </Notice>
  );
}
