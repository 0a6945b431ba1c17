/** Long work, written as a generator that yields every few milliseconds. */
export type Steps<T> = Generator<void, T, void>;

/** How many tokens to handle between two yields. */
export const TOKENS_PER_STEP = 16_384;
const SLICE_MS = 20;

let longWork = Promise.resolve();

export function runAtOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/**
 * Lets the event loop run between slices of the work. Work that needs more than two slices waits for earlier such
 * work, so that only one half-built large value is in memory.
 */
export async function runInSlices<T>(steps: Steps<T>): Promise<T> {
  let step = runSlice(steps);
  // Short work can miss its first slice through a garbage collection.
  if (!step.done) step = await runSliceLater(steps);
  if (step.done) return step.value;
  const rest = longWork.then(async () => {
    while (!step.done) step = await runSliceLater(steps);
    return step.value;
  });
  const ignore = (): void => undefined;
  longWork = rest.then(ignore, ignore);
  return rest;
}

async function runSliceLater<T>(steps: Steps<T>): Promise<IteratorResult<void, T>> {
  // The console shares this library, and browsers have no setImmediate.
  await new Promise((resolve) => setTimeout(resolve));
  return runSlice(steps);
}

function runSlice<T>(steps: Steps<T>): IteratorResult<void, T> {
  const end = performance.now() + SLICE_MS;
  let step = steps.next();
  while (!step.done && performance.now() < end) step = steps.next();
  return step;
}
