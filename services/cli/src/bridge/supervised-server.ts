import { setTimeout as sleep } from 'node:timers/promises';
import { CommandError } from '../client/command-error';
import { printToStderr } from '../client/printing';
import { McpSession } from './mcp-session';
import type { ServerCommand } from './server-command';

/** In a row, each after a process that lasted less than `STABLE_MS`. */
const MAX_RESTARTS = 5;
const STABLE_MS = 30_000;
const FIRST_PAUSE_MS = 100;

/** Keeps an MCP server running. */
export class SupervisedServer {
  /** Called when its tools may be others than before. */
  onToolsChanged: () => void = () => undefined;
  /** The newest, which may have ended. */
  current?: McpSession;
  private readonly waiting = new Set<() => void>();
  private readonly stopper = new AbortController();
  private opening: Promise<unknown> = Promise.resolve();

  constructor(private readonly command: ServerCommand) {}

  start(): Promise<McpSession> {
    const opened = McpSession.open(this.command, () => this.onToolsChanged(), this.stopper.signal).then(
      (session) => {
        this.current = session;
        for (const wake of this.waiting) wake();
        return session;
      },
    );
    this.opening = opened.catch(() => undefined);
    return opened;
  }

  /** Resolves after `stop`, and rejects once the server has ended too often. */
  async keepRunning(first: McpSession): Promise<void> {
    const { signal } = this.stopper;
    let session: McpSession | Error = first;
    for (let restarts = 0; ; restarts++) {
      const since = performance.now();
      const cause: string =
        session instanceof Error ? session.message : `The MCP server ended (${await session.ended()}).`;
      if (signal.aborted) return;
      if (performance.now() - since > STABLE_MS) restarts = 0;
      if (restarts === MAX_RESTARTS)
        throw new CommandError(
          'internal',
          `${cause} It has been started again ${MAX_RESTARTS} times, so the bridge stops.`,
        );
      printToStderr(`${cause} Starting it again.`);
      session = await sleep(FIRST_PAUSE_MS * 2 ** restarts, null, { signal })
        .then(() => this.start())
        .catch((error: Error) => error);
      if (session instanceof McpSession) this.onToolsChanged();
    }
  }

  /** Waits out a restart. Gives nothing if the time, the signal or a stop comes first. */
  async session(signal: AbortSignal, maxWaitMs: number): Promise<McpSession | undefined> {
    const isWanted = (): boolean => !signal.aborted && !this.stopper.signal.aborted;
    if (isWanted() && !this.current?.isOpen) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          this.waiting.delete(wake);
          signal.removeEventListener('abort', wake);
          resolve();
        };
        const timer = setTimeout(wake, maxWaitMs);
        this.waiting.add(wake);
        signal.addEventListener('abort', wake);
      });
    }
    return isWanted() && this.current?.isOpen ? this.current : undefined;
  }

  async stop(): Promise<void> {
    this.stopper.abort();
    for (const wake of this.waiting) wake();
    await this.opening;
    await this.current?.close();
  }
}
