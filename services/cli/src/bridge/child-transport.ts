import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import { isJsonObject, JsonError, parseJson, stringifyJson } from '#json';
import { runAtExit } from '#servers';
import { CommandError } from '../client/command-error';
import { excerpt, printToStderr } from '../client/printing';
import type { ServerCommand } from './server-command';

/** Room for the largest file in base64, twice, since some servers repeat it in `structuredContent`. */
const MAX_MESSAGE_BYTES = 96 * 1024 * 1024;
/** For each step of a stop: the end of its input, then SIGTERM. */
const STOP_STEP_MS = 2000;
const NEWLINE = 0x0a;

/**
 * MCP over a child's standard input and output. Unlike the SDK's transport it keeps numbers exact, and gives the child
 * a process group, so that Ctrl-C does not cut off its calls and whatever `npx` or a shell has started ends with it.
 */
export class ChildTransport implements Transport {
  onclose?: () => void;
  onerror?: (error: Error) => void;
  onmessage?: (message: JSONRPCMessage) => void;
  /** How the child ended, once it has. */
  ending?: string;
  /** Resolves once its whole group has been ended. */
  closed: Promise<void> = Promise.resolve();
  private child?: ChildProcessWithoutNullStreams;

  constructor(private readonly command: ServerCommand) {}

  /** The SDK knows a transport over stdio by this and `stderr`, and then takes silence for an older server. */
  get pid(): number | undefined {
    return this.child?.pid;
  }

  get stderr(): Readable | undefined {
    return this.child?.stderr;
  }

  async start(): Promise<void> {
    const { program, args, env } = this.command;
    const child = spawn(program, args, { env, detached: true });
    if (child.pid !== undefined) {
      this.child = child;
      this.closed = this.watch(child);
    }
    await once(child, 'spawn').catch((error: NodeJS.ErrnoException) => {
      throw new CommandError('invalid_request', startFault(program, error));
    });
  }

  send(message: JSONRPCMessage): Promise<void> {
    // A write that fails is followed by the child's end, which rejects every open request.
    this.child?.stdin.write(`${stringifyJson(message)}\n`);
    return Promise.resolve();
  }

  async close(): Promise<void> {
    this.child?.stdin.end();
    for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
      await Promise.race([this.closed, sleep(STOP_STEP_MS, null, { ref: false })]);
      if (this.ending === undefined) this.signalGroup(signal);
    }
    await this.closed;
  }

  private async watch(child: ChildProcessWithoutNullStreams): Promise<void> {
    const cancelKill = runAtExit('kill -s KILL -- "-$1"', String(child.pid));
    child.stdin.on('error', () => undefined);
    createInterface(child.stderr).on('line', printToStderr);
    this.readLines(child.stdout);
    const drained = new Promise((resolve) => child.once('close', resolve));
    this.ending = await new Promise<string>((resolve) =>
      child.once('exit', (code, signal) => resolve(signal ?? `exit code ${code}`)),
    );
    // A process that it started may still hold its pipes.
    this.signalGroup('SIGTERM');
    await Promise.race([drained, sleep(STOP_STEP_MS, null, { ref: false })]);
    this.signalGroup('SIGKILL');
    cancelKill();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
    this.onclose?.();
  }

  private signalGroup(signal: NodeJS.Signals): void {
    try {
      if (this.pid !== undefined) process.kill(-this.pid, signal);
    } catch {
      // None of the group is left.
    }
  }

  private readLines(output: Readable): void {
    let pending: Buffer[] = [];
    let size = 0;
    output.on('data', (chunk: Buffer) => {
      let start = 0;
      for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
        this.receive(Buffer.concat([...pending, chunk.subarray(start, end)]).toString());
        [pending, size, start] = [[], 0, end + 1];
      }
      pending.push(chunk.subarray(start));
      size += chunk.length - start;
      if (size <= MAX_MESSAGE_BYTES) return;
      printToStderr(`The MCP server wrote a message of over ${MAX_MESSAGE_BYTES} bytes, and is stopped.`);
      output.destroy();
      void this.close();
    });
  }

  private receive(line: string): void {
    if (line.trim() === '') return;
    try {
      const message = parseJson(line, { maxDepth: Infinity });
      if (isJsonObject(message) && message.jsonrpc === '2.0')
        return this.onmessage?.(message as JSONRPCMessage);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
    }
    // Many servers print a banner where only messages belong.
    printToStderr(excerpt(line, 1000));
  }
}

function startFault(program: string, { code, message }: NodeJS.ErrnoException): string {
  if (code === 'EACCES') return `"${program}" cannot be run: it is not an executable file.`;
  if (code !== 'ENOENT') return `"${program}" cannot be run: ${message}`;
  const hint = /\s/.test(program) ? ' Give its arguments apart, not inside the same quotes.' : '';
  return `The command "${program}" was not found.${hint}`;
}
