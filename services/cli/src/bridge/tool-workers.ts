import type { Transport } from '../../../../libs/sdk/src/http/transport';
import { StreamWorker, type WorkerSettings } from '../../../../libs/sdk/src/tools/worker';
import { printToStderr } from '../client/printing';

/** A stream names its tools in its URL, and proxies commonly allow 8 KiB for that. */
const MAX_QUERY_CHARS = 6000;

/** Takes the calls of a set of tools that may change. */
export class ToolWorkers {
  private current: StreamWorker[] = [];
  private names = '';
  private readonly draining = new Set<Promise<void>>();

  constructor(
    private readonly transport: Transport,
    private readonly run: WorkerSettings['run'],
    /** Toolbus has refused a stream for good, as when its key is revoked. */
    private readonly onRefusal: (error: unknown) => void,
  ) {}

  /** The new streams are open before the old ones close, and those still finish their calls. */
  async serve(names: string[]): Promise<void> {
    if (names.join() === this.names) return;
    const started = inGroups(names).map((group) => this.start(group));
    const earlier = this.current;
    this.current = [...earlier, ...started];
    this.names = names.join();
    await Promise.all(started.map(({ ready }) => ready));
    this.current = started;
    for (const worker of earlier) this.drain(worker);
  }

  /** Takes no more calls, and resolves when those that run have ended. */
  async close(): Promise<void> {
    for (const worker of this.current.splice(0)) this.drain(worker);
    await Promise.all(this.draining);
  }

  private start(names: string[]): StreamWorker {
    const worker = new StreamWorker(this.transport, {
      query: { tools: names.join() },
      run: this.run,
      isLongLived: true,
      onError: ({ message }) => printToStderr(message),
    });
    worker.done.catch(this.onRefusal);
    return worker;
  }

  private drain(worker: StreamWorker): void {
    const closed = worker.close().finally(() => this.draining.delete(closed));
    this.draining.add(closed);
  }
}

function inGroups(names: string[]): string[][] {
  const groups: string[][] = [];
  let room = 0;
  for (const name of names) {
    const chars = `${name}%2C`.length;
    if (chars > room) {
      groups.push([]);
      room = MAX_QUERY_CHARS;
    }
    groups.at(-1)!.push(name);
    room -= chars;
  }
  return groups;
}
