import { GitFork, LoaderCircle } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Turn } from '#contracts';
import { api, path, useAction } from '../../api';
import type { NamedFile } from '../../files/file-card';
import { FileList } from '../../files/file-list';
import { Button, IconButton } from '../../kit';
import type { Exchange } from '../activity/history/exchanges';
import { StepView } from '../activity/history/step-view';
import { TurnOutcome, turnSummary } from '../activity/history/turn-outcome';
import styles from './playground.module.css';
import type { Accepted } from './use-accepted';

interface LogProps {
  exchanges: Exchange[];
  accepted: Accepted[];
  isSending: boolean;
  canCancel: boolean;
  onFork?: (afterTurn: string) => void;
}

export function ChatLog({ exchanges, accepted, isSending, canCancel, onFork }: LogProps): ReactNode {
  const queued = accepted
    .filter(({ turnId }) => !exchanges.some(({ key }) => key === turnId))
    .map(({ turnId }): Exchange => ({ key: turnId, steps: [] }));
  const running = exchanges.find(({ turn }) => turn && !turn.finished_at);
  return (
    // Busy, so that a screen reader reads a reply once and not at every word.
    <div className="stack" role="log" aria-label="Messages" aria-busy={running?.turn?.status === 'running'}>
      {[...exchanges, ...queued].map((exchange) => {
        const { key, turn, steps } = exchange;
        // One element shows the message as sent and then as stored, so that its pictures and a selection stay.
        const stored = steps[0]?.kind === 'user' ? steps[0] : undefined;
        const opening = stored ?? accepted.find(({ turnId }) => turnId === key);
        return (
          <div key={key} className={styles.exchange}>
            {opening && <UserMessage text={opening.text} files={opening.files} />}
            {steps
              .slice(stored ? 1 : 0)
              .map((step) =>
                step.kind === 'user' ? (
                  <UserMessage key={step.key} text={step.text} files={step.files} />
                ) : (
                  <StepView key={step.key} step={step} />
                ),
              )}
            {turn && <TurnOutcome turn={turn} />}
            {turn && <TurnFoot turn={turn} onFork={onFork} />}
            {running && queued.includes(exchange) && (
              <div className="row muted small">
                Queued until the running turn ends{canCancel && <CancelButton turnId={key} />}
              </div>
            )}
          </div>
        );
      })}
      {isSending && (
        <p className="row muted small">
          <LoaderCircle className="spin" />
          Sending
        </p>
      )}
    </div>
  );
}

function CancelButton({ turnId }: { turnId: string }): ReactNode {
  const cancel = useAction(() => api.post<Turn>(path`/v1/turns/${turnId}/cancel`), {
    refresh: [],
    done: ({ status }) => (status === 'cancelled' ? undefined : 'Its turn had ended already'),
  });
  return (
    <Button size="small" variant="ghost" busy={cancel.isPending} onClick={() => cancel.mutate()}>
      Cancel
    </Button>
  );
}

function UserMessage({ text, files = [] }: { text: string; files?: NamedFile[] }): ReactNode {
  return (
    <>
      {files.length > 0 && (
        <div className={styles.sentFiles}>
          <FileList files={files} />
        </div>
      )}
      {text.trim() && <p className={styles.bubble}>{text}</p>}
    </>
  );
}

function TurnFoot({ turn, onFork }: { turn: Turn; onFork: LogProps['onFork'] }): ReactNode {
  if (!turn.finished_at) {
    return (
      <p className="row muted small">
        <LoaderCircle className="spin" />
        {turn.status === 'waiting' ? 'Waiting for a call' : 'Working'}
      </p>
    );
  }
  return (
    <div className="row muted small">
      {turnSummary(turn)}
      {onFork && (
        <IconButton label="Fork from here" icon={GitFork} size="small" onClick={() => onFork(turn.id)} />
      )}
    </div>
  );
}
