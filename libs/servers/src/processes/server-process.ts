import { type ChildProcess, spawn, type SpawnOptions } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../setup-error';
import { endOrphan, recordProcess } from './orphan';
import { runAtExit } from './run-at-exit';

export interface ProcessOptions {
  name: string;
  program: string;
  args: string[];
  /** Runs before each start, once no earlier process is left. */
  prepare(): SpawnOptions;
  /** What the program prints once it serves. Without it, the program counts as started at once. */
  readyText?: string;
  /** What the program prints when it fails for a reason that soon passes. */
  retryText?: string;
  stopSignal: NodeJS.Signals;
  /** Ends it at once, when its owner has died. */
  abortSignal: NodeJS.Signals;
  pidFile?: string;
  onOutput?: (text: string) => void;
}

const KEPT_OUTPUT = 4000;
const STOP_TIMEOUT_MS = 15_000;
const RETRY_MS = 200;
const RETRIES = 100;

/** A program that can be started again and again, and that never outlives this process. */
export class ServerProcess {
  /** Settles when the latest process has ended, with its signal or exit code. */
  ended: Promise<string> = Promise.resolve('not started');
  private child?: ChildProcess;
  private output = '';

  constructor(private readonly options: ProcessOptions) {}

  get name(): string {
    return this.options.name;
  }

  /** Set only while it runs. */
  get pid(): number | undefined {
    return this.child?.pid;
  }

  async start(): Promise<void> {
    const { name, pidFile, abortSignal, retryText } = this.options;
    if (this.child) throw new Error(`${name} is already running.`);
    if (pidFile) await endOrphan(pidFile, abortSignal);
    for (let attempt = 0; !(await this.launch()); attempt++) {
      if (attempt === RETRIES || !retryText || !this.output.includes(retryText)) {
        throw new SetupError(`${name} did not start (${await this.ended}):\n${this.output.trim()}`);
      }
      await sleep(RETRY_MS);
    }
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal);
  }

  async kill(): Promise<void> {
    this.signal('SIGKILL');
    await this.ended;
  }

  async stop(signal = this.options.stopSignal): Promise<void> {
    this.signal(signal);
    this.signal('SIGCONT');
    const forceKill = setTimeout(() => this.signal('SIGKILL'), STOP_TIMEOUT_MS);
    await this.ended;
    clearTimeout(forceKill);
  }

  /** Resolves to true once the program is ready, and to false if it ends first. */
  private launch(): Promise<boolean> {
    const { program, args, readyText, onOutput } = this.options;
    const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'], ...this.options.prepare() });
    this.output = '';
    this.watch(child);
    return new Promise((resolve) => {
      for (const pipe of [child.stdout, child.stderr]) {
        pipe?.setEncoding('utf8').on('data', (text: string) => {
          onOutput?.(text);
          const output = this.output + text;
          if (readyText && output.includes(readyText)) resolve(true);
          this.output = output.slice(-KEPT_OUTPUT);
        });
      }
      if (!readyText) child.once('spawn', () => resolve(true));
      child.once('close', () => resolve(false));
    });
  }

  private watch(child: ChildProcess): void {
    const { pidFile, abortSignal } = this.options;
    this.child = child;
    this.ended = new Promise((resolve) => {
      const end = (reason: string): void => {
        this.child = undefined;
        resolve(reason);
      };
      child.once('error', (error) => end(error.message));
      child.once('exit', (code, signal) => end(signal ?? `exit code ${code}`));
    });
    if (!child.pid) return;
    const abort = 'kill -s "$1" "$2"; kill -s CONT "$2"';
    child.once('exit', runAtExit(abort, abortSignal.slice('SIG'.length), String(child.pid)));
    if (pidFile) recordProcess(pidFile, child.pid);
  }
}
