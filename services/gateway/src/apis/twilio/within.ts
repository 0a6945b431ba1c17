/** Gives what `work` gives, or nothing once the time is up. The work goes on regardless. */
export function within<T>(timeoutMs: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), timeoutMs);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
