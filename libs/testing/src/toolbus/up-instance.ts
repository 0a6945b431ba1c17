import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePort, isRunning, runAtExit } from '#servers';
import { type Client, createClient } from '../http/client';
import { ensureBuilt, neutralEnv, TOOLBUS_COMMAND } from '../project';
import { until } from '../waiting';

export interface UpOptions {
  /** An installed `toolbus`, in place of the checkout's. */
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  /** The user and group to run as. */
  uid?: number;
}

/** One run of `toolbus up`, in a process group of its own as under a terminal. */
export class UpInstance {
  output = '';
  /** Its exit code or signal. */
  readonly ended: Promise<number | string>;

  static async launch(
    dataDir: string,
    { command = TOOLBUS_COMMAND, args = [], env, uid }: UpOptions = {},
  ): Promise<UpInstance> {
    await ensureBuilt();
    const settings = {
      TOOLBUS_DATA_DIR: dataDir,
      TOOLBUS_PORT: String(await freePort()),
      TOOLBUS_GRPC_PORT: String(await freePort()),
      ...env,
    };
    const child = spawn(process.execPath, [command, 'up', ...args], {
      env: { ...neutralEnv(), ...settings },
      cwd: '/',
      detached: true,
      uid,
      gid: uid,
    });
    return new UpInstance(child, dataDir, `http://127.0.0.1:${settings.TOOLBUS_PORT}`);
  }

  private constructor(
    readonly child: ChildProcess,
    readonly dataDir: string,
    readonly url: string,
  ) {
    for (const pipe of [child.stdout!, child.stderr!]) pipe.on('data', (text) => (this.output += text));
    child.once('exit', runAtExit('kill -s KILL "$1"', String(child.pid)));
    this.ended = once(child, 'close').then(([code, signal]) => code ?? signal);
  }

  async printed(text: string): Promise<this> {
    let hasEnded = false;
    void this.ended.then(() => (hasEnded = true));
    await until(`"${text}"`, () => hasEnded || this.output.includes(text), 100_000).catch(() => undefined);
    if (!this.output.includes(text)) throw new Error(`up did not print "${text}", but:\n${this.output}`);
    return this;
  }

  /** A client with one of the keys that it keeps. */
  client(key: 'operator' | 'demo'): Client {
    return createClient(this.url, readFileSync(join(this.dataDir, 'keys', key), 'utf8').trim());
  }

  /** The pid of one of its servers, if that is running. */
  server(name: 'nats' | 'postgres'): number | undefined {
    const identity = readFileSync(join(this.dataDir, name, 'server.pid'), 'utf8');
    return isRunning(identity) ? Number.parseInt(identity, 10) : undefined;
  }

  signalGroup(signal: NodeJS.Signals): Promise<number | string> {
    if (this.child.exitCode === null && !this.child.signalCode) process.kill(-this.child.pid!, signal);
    return this.ended;
  }
}
