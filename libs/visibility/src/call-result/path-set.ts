import { EVERY_ITEM, type PathStep } from '#placeholders';

/** Paths, as seen from one place in a value. Each step is worked out once, however many rows take it. */
export class PathSet {
  readonly isEmpty: boolean;
  /** One of the paths names this very place. */
  readonly endsHere: boolean;
  private readonly firstSteps: Set<string>;
  private readonly next = new Map<string | number, PathSet>();

  constructor(private readonly paths: PathStep[][]) {
    this.isEmpty = paths.length === 0;
    this.endsHere = paths.some((path) => path.length === 0);
    this.firstSteps = new Set(paths.map(([step]) => String(step)));
  }

  inItem(index: number): PathSet {
    // Items that no path names by position are all alike.
    const step = this.firstSteps.has(String(index)) ? index : -1;
    return this.after(step, (path) => restInItem(path, step));
  }

  inMember(key: string): PathSet {
    return this.after(key, (path) => restInMember(path, key));
  }

  /** The key that each path ends with. */
  lastKeys(): string[] {
    return this.paths.flatMap((path) => path.findLast((step) => typeof step === 'string') ?? []);
  }

  private after(step: string | number, restOf: (path: PathStep[]) => PathStep[] | undefined): PathSet {
    let rest = this.next.get(step);
    if (!rest) {
      rest = new PathSet(this.paths.map(restOf).filter((path) => path !== undefined));
      this.next.set(step, rest);
    }
    return rest;
  }
}

/** An endpoint may answer with a list where one object was expected, so a key looks into each item. */
function restInItem(path: PathStep[], index: number): PathStep[] | undefined {
  const step = path[0];
  if (step === EVERY_ITEM || step === index || step === String(index)) return path.slice(1);
  return typeof step === 'string' ? path : undefined;
}

/** A key may hold dots, and an endpoint may answer with one object where a list was expected. */
function restInMember(path: PathStep[], key: string): PathStep[] | undefined {
  const step = path[0];
  if (step === EVERY_ITEM || step === 0) return restInMember(path.slice(1), key);
  if (typeof step !== 'string' || !key.startsWith(step)) return undefined;
  const parts = key.split('.');
  return parts.every((part, index) => part === path[index]) ? path.slice(parts.length) : undefined;
}
