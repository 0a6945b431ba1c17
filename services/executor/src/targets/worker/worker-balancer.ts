import { LRUCache } from 'lru-cache';

export interface Candidate {
  worker: string;
  stream: string;
}

const REMEMBERED = { max: 10_000, ttl: 60_000 };

/** Spreads this replica's calls over workers. */
export class WorkerBalancer {
  private readonly running = new Map<string, number>();
  private readonly lastTurns = new LRUCache<string, number>(REMEMBERED);
  /** A stream can outlive its worker, when that hangs or its machine is lost. */
  private readonly timedOut = new LRUCache<string, true>(REMEMBERED);
  private turn = 0;

  /** The least busy, and of those the one that has waited longest. It is busy until released. */
  take(candidates: Candidate[]): Candidate | undefined {
    const [best] = candidates.toSorted(
      ({ worker: a }, { worker: b }) =>
        Number(this.timedOut.has(a)) - Number(this.timedOut.has(b)) ||
        this.loadOf(a) - this.loadOf(b) ||
        (this.lastTurns.get(a) ?? 0) - (this.lastTurns.get(b) ?? 0),
    );
    if (!best) return undefined;
    this.running.set(best.worker, this.loadOf(best.worker) + 1);
    this.lastTurns.set(best.worker, ++this.turn);
    return best;
  }

  release({ worker }: Candidate): void {
    const left = this.loadOf(worker) - 1;
    if (left > 0) this.running.set(worker, left);
    else this.running.delete(worker);
  }

  markTimedOut({ worker }: Candidate): void {
    this.timedOut.set(worker, true);
  }

  private loadOf(worker: string): number {
    return this.running.get(worker) ?? 0;
  }
}
