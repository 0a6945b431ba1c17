import type { WorkerAttemptUpdate } from '#contracts';
import type { Candidate } from './worker-balancer';

/** The broadcasts received about one attempt, and a way to wait for more. */
export class AttemptUpdates {
  readonly free = new Map<string, Candidate>();
  readonly closedStreams = new Set<string>();
  isPresent = false;
  hasChanged = false;
  private wake?: () => void;

  constructor(private readonly stopping: AbortSignal) {}

  receive(update: WorkerAttemptUpdate): void {
    if (update.type === 'free') this.free.set(update.worker, update);
    else if (update.type === 'undelivered') this.closedStreams.add(update.stream);
    else if (update.type === 'present') this.isPresent = true;
    else this.hasChanged = true;
    this.wake?.();
  }

  /** Waits until the condition holds, for at most `ms`. */
  until(condition: () => boolean, ms: number): Promise<void> {
    if (condition() || this.stopping.aborted) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.stopping.removeEventListener('abort', finish);
        this.wake = undefined;
        resolve();
      };
      const timer = setTimeout(finish, ms);
      this.stopping.addEventListener('abort', finish);
      this.wake = () => condition() && finish();
    });
  }
}
