import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  ensureBuilt,
  neutralEnv,
  temporaryDirectory,
  TOOLBUS_COMMAND,
  type ToolbusOptions,
  until,
} from '#testing';
import { useFileStore } from '../files/store-stage';

export function useBridge(options?: ToolbusOptions) {
  const fileStage = useFileStore(options);
  const home = temporaryDirectory();
  const children: ChildProcess[] = [];
  beforeAll(ensureBuilt, 300_000);
  afterEach(() => children.splice(0).forEach((child) => child.kill('SIGKILL')));
  afterAll(home.remove);

  return async function stage(tenantFields?: Parameters<typeof fileStage>[0]) {
    const staged = await fileStage(tenantFields);
    const folder = join(home.path, staged.api.id);
    mkdirSync(folder);
    const journal = `${folder}.journal`;

    function start(args: string[], env: object = {}) {
      const server = { TOOLBUS_URL: staged.toolbus.url, TOOLBUS_API_KEY: staged.api.apiKey };
      const child = spawn(process.execPath, [TOOLBUS_COMMAND, 'bridge', ...args], {
        cwd: folder,
        env: { ...neutralEnv(), ...server, ...env },
      });
      children.push(child);
      const seen = { out: '', err: '' };
      child.stdout.setEncoding('utf8').on('data', (text) => (seen.out += text));
      child.stderr.setEncoding('utf8').on('data', (text) => (seen.err += text));
      const ended = once(child, 'close').then(([code]) => ({ code, ...seen }));
      return {
        child,
        seen,
        ended,
        /** Waits until it has announced its tools that many times. */
        serving: (times = 1) =>
          until('the bridge to serve', () => {
            if (child.exitCode !== null) throw new Error(`The bridge ended: ${seen.err}`);
            return seen.out.split('Serving').length > times;
          }),
        stop(signal: NodeJS.Signals = 'SIGINT') {
          child.kill(signal);
          return ended;
        },
      };
    }
    const trial = (era = 'old') => ['--', process.execPath, join(__dirname, 'server.js'), era, journal];
    return {
      ...staged,
      folder,
      start,
      /** The command of the server in this folder. */
      trial,
      async bridge(flags: string[] = [], era?: string, env?: object) {
        const started = start([...flags, ...trial(era)], env);
        await started.serving();
        return started;
      },
      /** The values that the server has recorded under a key. */
      recorded: (key: string): any[] =>
        (existsSync(journal) ? readFileSync(journal, 'utf8').split('\n').slice(0, -1) : []).flatMap(
          (line) => JSON.parse(line)[key] ?? [],
        ),
    };
  };
}
