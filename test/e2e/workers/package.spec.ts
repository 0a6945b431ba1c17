import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { until } from '#testing';
import { ensureBuilt, neutralEnv, PROJECT_ROOT } from '../../../libs/testing/src/project';
import { calling, useToolbus } from '../agents/stage';

const stage = useToolbus();
const sources = ['examples/weather.mts', 'libs/sdk/test/types.mts'];
let project: string;

/** Resolves only if the process ends by itself, and with success. */
async function node(args: string[], env: object = {}) {
  const options = { cwd: project, env: { ...neutralEnv(), ...env }, timeout: 110_000 };
  const { stdout } = await promisify(execFile)(process.execPath, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

// A user's project, with Toolbus installed from a path.
beforeAll(async () => {
  await ensureBuilt();
  project = mkdtempSync(join(tmpdir(), 'toolbus-sdk-'));
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(PROJECT_ROOT, join(project, 'node_modules/toolbus'));
  for (const name of ['zod', '@types']) {
    symlinkSync(join(PROJECT_ROOT, 'node_modules', name), join(project, 'node_modules', name));
  }
  for (const source of sources) cpSync(join(PROJECT_ROOT, source), join(project, basename(source)));
}, 300_000);
afterAll(() => project && rmSync(project, { recursive: true }));

test('arguments are inferred, and the example compiles, runs and ends by itself', async () => {
  const options = '--strict --skipLibCheck --module nodenext --target es2023 --lib es2023 --types node';
  await node([
    require.resolve('typescript/bin/tsc'),
    ...options.split(' '),
    ...sources.map((s) => basename(s)),
  ]);

  const { api, agent } = await stage();
  const model = await agent({}, [
    calling('get_weather', { town: 'Bergen' }),
    ({ messages }) => `Yes: ${messages.at(-1).content}`,
    calling('get_weather', { town: 'Bodø' }),
    ({ messages }) => `There too: ${messages.at(-1).content}`,
  ]);
  await api.put('/v1/models/main', model.definition);
  expect(await node(['weather.mjs'], { TOOLBUS_URL: api.url, TOOLBUS_API_KEY: api.apiKey })).toBe(
    'Yes: {"town":"Bergen","degrees":12}\nThere too: {"town":"Bodø","degrees":12}\n',
  );
});

test('require and import give the same names, and load nothing of the server', async () => {
  const script = `
    const required = require('toolbus/sdk');
    import('toolbus/sdk').then((imported) => console.log(JSON.stringify({
      names: Object.keys(required).filter((name) => imported[name] === required[name]),
      missing: Object.keys(required).filter((name) => imported[name] !== required[name]),
      files: Object.keys(require.cache),
    })));`;
  const { names, missing, files } = JSON.parse(await node(['-e', script]));
  expect([names, missing]).toEqual([expect.arrayContaining(['connect', 'tool', 'ToolbusError']), []]);
  const part = /.*(?:node_modules|dist(?=\/libs|\/services))\/((?:@[^/]+\/|libs\/)?[^/]+)/;
  expect([...new Set(files.map((file: string) => part.exec(file)?.[1]))].sort()).toEqual([
    '@sinclair/typebox',
    'eventsource-parser',
    'libs/contracts',
    'libs/json',
    'libs/sdk',
    'mime-db',
    'mime-types',
    'uuid',
  ]);
});

test('a process that serves lives on while idle, and ends once it has closed its worker', async () => {
  const { api } = await stage();
  const script = `require('toolbus/sdk').connect().then(async (bus) => {
    const worker = await bus.serve([{ name: 'quit', fn: () => (void worker.close(), 'bye') }]);
  })`;
  const exit = node(['-e', script], { TOOLBUS_URL: api.url, TOOLBUS_API_KEY: api.apiKey });
  await until('the tool', async () => (await api.send('GET', '/v1/tools/quit')).status === 200);
  expect((await api.post('/v1/calls', { tool: 'quit' })).output).toBe('bye');
  await exit;
});
