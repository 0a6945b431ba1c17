/** The work's result, or undefined when it takes too long. The work itself goes on. */
export function resultWithin<T>(limitMs: number, work: Promise<T>): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => resolve(undefined), limitMs);
    void work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
