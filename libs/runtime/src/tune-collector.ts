import { setFlagsFromString } from 'node:v8';

const FLAGS = [
  // After a quiet spell V8 would let the heap grow by a tenth, and so collect all of it every second of a burst.
  '--heap-growing-percent=80',
  // Cached conversations look long-lived, and objects made in the old space keep a turn's garbage alive.
  '--no-allocation-site-pretenuring',
];

/** A turn takes 16% more CPU without this, as the median of 20 alternating rounds. Node accepts neither flag in NODE_OPTIONS. */
export function tuneCollector(): void {
  for (const flag of FLAGS) setFlagsFromString(flag);
}
