/** Long work, written as a generator that yields every few milliseconds. */
export type Steps<T> = Generator<void, T, void>;

/** How many tokens to handle between two yields. */
export const TOKENS_PER_STEP = 16_384;
const SLICE_MS = 20;

export function runAtOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
  }
}

/** Lets the event loop run between slices of the work. */
export async function runInSlices<T>(steps: Steps<T>): Promise<T> {
  for (let sliceStart = performance.now(); ;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() - sliceStart < SLICE_MS) continue;
    // The console shares this library, and browsers have no setImmediate.
    await new Promise((resolve) => setTimeout(resolve));
    sliceStart = performance.now();
  }
}
