import type { ReactNode } from 'react';
import type { CallStatus, CaseStatus, TurnStatus } from '#contracts';
import { sentenceOf } from './format';

export type Tone = 'neutral' | 'accent' | 'success' | 'warning' | 'danger';

export function Badge({ tone = 'neutral', children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge tone-${tone}`}>{children}</span>;
}

const STATUS_TONES: Record<string, Tone> = {
  queued: 'neutral',
  running: 'accent',
  waiting: 'warning',
  awaiting_approval: 'warning',
  awaiting_connection: 'warning',
  succeeded: 'success',
  completed: 'success',
  failed: 'danger',
  unknown: 'warning',
  rejected: 'neutral',
  cancelled: 'neutral',
  dry_run: 'neutral',
  passed: 'success',
  error: 'warning',
} satisfies Record<CallStatus | TurnStatus | CaseStatus, Tone>;

export function StatusBadge({ status, tone }: { status: string; tone?: Tone }): ReactNode {
  return (
    <Badge tone={tone ?? STATUS_TONES[status]}>
      <span className="badge-dot" />
      {sentenceOf(status)}
    </Badge>
  );
}
