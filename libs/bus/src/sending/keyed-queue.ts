/** Runs the tasks of each key one after another. A task runs at once unless one of its key is unfinished. */
export class KeyedQueue<Key> {
  private readonly lastTasks = new Map<Key, Promise<void>>();
  private bytes = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly onError: (error: unknown, key: Key) => void,
  ) {}

  /** Whether the key's next task would wait. */
  has(key: Key): boolean {
    return this.lastTasks.has(key);
  }

  /** `bytes` is what the task holds until it ends. One that would exceed `maxBytes` is reported and not run. */
  add(key: Key, bytes: number, task: () => Promise<void>): void {
    if (this.bytes + bytes > this.maxBytes) {
      return this.onError(new Error(`More than ${this.maxBytes} bytes would be queued.`), key);
    }
    this.bytes += bytes;
    const earlier = this.lastTasks.get(key);
    const last: Promise<void> = (earlier ? earlier.then(task) : task())
      .catch((error: unknown) => this.onError(error, key))
      .finally(() => {
        this.bytes -= bytes;
        if (this.lastTasks.get(key) === last) this.lastTasks.delete(key);
      });
    this.lastTasks.set(key, last);
  }

  async idle(): Promise<void> {
    await Promise.all(this.lastTasks.values());
  }
}
