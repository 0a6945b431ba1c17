import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ensureBuilt, neutralEnv, temporaryDirectory, TOOLBUS_COMMAND, until } from '#testing';
import type { ToolbusOptions } from '#testing';
import { useToolbus } from './agents/stage';

/** Makes the command believe that a person is at its pipes. */
export const AS_TERMINAL = 'data:text/javascript,process.stdin.isTTY=process.stderr.isTTY=true';
export const STEERING = '\x1b]0;title\x07\x9b2J\u202e';
export const RAW_CONTROL = /(?!\n)[\p{Cc}\u202e]/u;

/** One Toolbus for the file. Each `terminal` is a new tenant, with a directory in which the command runs. */
export function useTerminal(options?: ToolbusOptions) {
  beforeAll(ensureBuilt, 300_000);
  const stage = useToolbus(options);
  const home = temporaryDirectory();
  afterAll(home.remove);

  return async function terminal() {
    const setting = await stage();
    const cwd = join(home.path, setting.api.id);
    mkdirSync(cwd);
    const server = { TOOLBUS_URL: setting.toolbus.url, TOOLBUS_API_KEY: setting.api.apiKey };
    function start(args: string[], env: object = server) {
      const child = spawn(process.execPath, [TOOLBUS_COMMAND, ...args], {
        cwd,
        env: { ...neutralEnv(), ...env },
      });
      const seen = { out: '', err: '' };
      child.stdout.setEncoding('utf8').on('data', (text) => (seen.out += text));
      child.stderr.setEncoding('utf8').on('data', (text) => (seen.err += text));
      return {
        child,
        shows: (text: string) => until(text, () => (seen.out + seen.err).includes(text)),
        ended: once(child, 'close').then(([code]) => ({ code, ...seen })),
      };
    }
    return {
      ...setting,
      cwd,
      server,
      start,
      run(args: string | string[], input = '', env?: object) {
        const { child, ended } = start(typeof args === 'string' ? args.split(' ') : args, env);
        child.stdin.on('error', () => undefined).end(input);
        return ended;
      },
      file(path: string, text: string | Buffer) {
        mkdirSync(dirname(join(cwd, path)), { recursive: true });
        writeFileSync(join(cwd, path), text);
      },
    };
  };
}
