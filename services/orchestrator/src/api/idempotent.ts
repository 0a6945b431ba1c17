import { idempotencyMismatch } from '#contracts';

export interface Earlier<T> {
  fingerprint?: string;
  answer: T;
}

/**
 * Does the work unless an earlier request with the same id has. Constraints make a concurrent repeat fail, and
 * so any failure is followed by a look for the first, which also keeps a limit from refusing a repeat.
 */
export async function idempotent<T>(
  fingerprint: string | undefined,
  findEarlier: () => Promise<Earlier<T> | undefined>,
  work: () => Promise<T>,
): Promise<T> {
  const join = (earlier: Earlier<T>): T => {
    if (earlier.fingerprint !== fingerprint) throw idempotencyMismatch();
    return earlier.answer;
  };
  // Without an Idempotency-Key a repeat is rare, and not worth a read.
  const before = fingerprint === undefined ? undefined : await findEarlier();
  if (before) return join(before);
  try {
    return await work();
  } catch (error) {
    const earlier = await findEarlier();
    if (earlier) return join(earlier);
    throw error;
  }
}
