import { setTimeout as sleep } from 'node:timers/promises';

const TIMEOUT_MS = 60_000;
const LONGEST_PAUSE_MS = 200;

type Truthy<T> = Exclude<T, false | 0 | '' | null | undefined>;

/** Asks `probe` until it gives something truthy, and gives that. An error from the probe is passed on. */
export async function until<T>(
  what: string,
  probe: () => T | Promise<T>,
  timeoutMs = TIMEOUT_MS,
): Promise<Truthy<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let pause = 5; ; pause = Math.min(pause * 1.5, LONGEST_PAUSE_MS)) {
    const found = await probe();
    if (found) return found as Truthy<T>;
    if (Date.now() > deadline) throw new Error(`Waited ${timeoutMs} ms for ${what}.`);
    await sleep(pause);
  }
}

export interface Gate {
  /** Resolves once the gate is open. */
  wait(): Promise<void>;
  open(): void;
  /** Resolves once something has called `wait`. */
  reached: Promise<void>;
  /** How often `wait` has been called. */
  readonly arrivals: number;
}

/** Holds a fake at a known point until the test lets it go on. */
export function gate(): Gate {
  let open!: () => void;
  let arrive!: () => void;
  let arrivals = 0;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  return {
    open,
    reached,
    wait() {
      arrivals++;
      arrive();
      return opened;
    },
    get arrivals() {
      return arrivals;
    },
  };
}
