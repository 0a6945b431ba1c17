import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, chownSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import {
  fakeEndpoint,
  fakeModel,
  gate,
  isReady,
  PROJECT_ROOT,
  temporaryDirectory,
  until,
  UpInstance,
  type UpOptions,
} from '#testing';
import { bearer } from './apis/api-client';
import { openGrpc } from './apis/grpc-client';
import { openNats } from './apis/nats-client';

const RUNNING = 'Toolbus is running';
const DEMO_OVER = 'Try it';
const NOBODY = 65534;

const home = temporaryDirectory();
const launched: UpInstance[] = [];

async function launch(dataDir: string, options?: UpOptions) {
  launched.push(await UpInstance.launch(dataDir, options));
  return launched.at(-1)!;
}

afterAll(async () => {
  await Promise.all(launched.map((instance) => instance.signalGroup('SIGKILL')));
  await home.remove();
});

// These steps are one story, since a new data directory for each would be slow.
describe('one data directory', () => {
  const closedParent = join(home.path, "Ana's café");
  const dataDir = join(closedParent, 'data');
  let up: UpInstance;

  beforeAll(async () => {
    mkdirSync(join(dataDir, 'postgres/unfinished'), { recursive: true });
    writeFileSync(join(dataDir, 'postgres/unfinished/PG_VERSION'), 'left by a start that was killed');
    chmodSync(closedParent, 0o700);
    up = await launch(dataDir);
    await up.printed(DEMO_OVER);
  });

  test('the first start shows a call, an answer and a curl line that works', async () => {
    expect(up.output).toContain('scripted model');
    expect(up.output).toContain('find_order {"order_number":"A-1042"}');
    expect(up.output).toContain('Order A-1042 has shipped');
    // The shell reads the line, and fetch sends it, as the machine may have no curl.
    const script = `curl() { printf '%s\\n' "$@"; }; ${/curl .*/.exec(up.output)![0]}`;
    const [url, , authorization, , type, , body] = execFileSync('sh', ['-c', script]).toString().split('\n');
    const headers = [authorization, type].map((header) => header.split(': '));
    const turn = await (await fetch(url, { method: 'POST', headers, body })).json();
    expect(turn).toMatchObject({ status: 'completed', calls: [{ status: 'succeeded' }] });
  });

  test("it prints a link to the console, with the demo tenant's key in the fragment", async () => {
    const [, page, key] = await until('the link', () => /(http\S+)#key=(\S+)/.exec(up.output));
    expect(await (await fetch(page)).text()).toContain('<title>Toolbus</title>');
    const reply = await fetch(`${page}v1/account`, { headers: { authorization: `Bearer ${key}` } });
    expect(await reply.json()).toMatchObject({ tenant: { name: 'Demo' } });
  });

  test('the gRPC and NATS APIs are where it says', async () => {
    const key = bearer(readFileSync(join(dataDir, 'keys/demo'), 'utf8').trim());
    const [, user, servers, passwordFile] = /nats:\/\/(\w+)@(\S+), password in (.+)/.exec(up.output)!;
    const pass = readFileSync(passwordFile!, 'utf8').trim();
    const printed: any = {
      grpcAddresses: [/gRPC +(\S+),/.exec(up.output)![1]],
      nats: { clientOptions: () => ({ servers, user, pass }) },
    };
    for (const apiClient of [await openGrpc(printed), await openNats(printed)]) {
      const { body } = await apiClient.send('tools.get', { name: 'find_order' }, key);
      await apiClient.close();
      expect(body.name).toBe('find_order');
    }
  });

  test("its keys are for their owner only, and the server's own are not printed", () => {
    const keys = readdirSync(join(dataDir, 'keys'));
    expect(keys).toEqual(['demo', 'nats', 'nats-client', 'operator', 'postgres', 'secret']);
    for (const key of keys) expect(statSync(join(dataDir, 'keys', key)).mode & 0o777).toBe(0o600);
    expect(up.output).not.toMatch(/[0-9a-f]{64}/);
  });

  test('a second instance is refused the directory, and the port', async () => {
    const sameDirectory = await launch(dataDir);
    const samePort = await launch(join(home.path, 'other'), { env: { TOOLBUS_PORT: new URL(up.url).port } });
    expect([await sameDirectory.ended, await samePort.ended]).toEqual([1, 1]);
    expect(sameDirectory.output).toContain(`already running on ${dataDir} (process ${up.child.pid})`);
    expect(samePort.output).toContain('set TOOLBUS_PORT to another port');
    expect(await isReady(up.url)).toBe(true);
  });

  const isRoot = process.getuid!() === 0;
  const asNobody = { uid: NOBODY, gid: NOBODY, cwd: '/' };
  const readProject = ['-e', 'require(process.argv[1])', join(PROJECT_ROOT, 'package.json')];
  const uid = isRoot && spawnSync(process.execPath, readProject, asNobody).status === 0 ? NOBODY : undefined;

  test(`another runs beside it${uid ? ', not as root' : ''}, and outlives its demo's failure`, async () => {
    const model = await fakeModel(() => ({ error: { status: 401, message: 'Wrong key.' } }));
    const besideDir = join(home.path, 'beside');
    mkdirSync(besideDir);
    if (uid) chownSync(besideDir, uid, uid);
    const env = { OPENAI_BASE_URL: model.url, TOOLBUS_DEMO_MODEL: 'small' };
    const beside = await launch(besideDir, { uid, env });
    await beside.printed('Toolbus keeps running').finally(model.stop);
    expect(beside.output).toMatch(/The demo failed: .*Wrong key/);
    expect(model.requests[0].model).toBe('small');
    expect([await isReady(beside.url), await isReady(up.url)]).toEqual([true, true]);
    expect(await beside.signalGroup('SIGINT')).toBe(0);
  });

  test('servers that die are started again', async () => {
    const servers = ['nats', 'postgres'] as const;
    const before = servers.map((name) => up.server(name)!);
    for (const pid of before) process.kill(pid, 'SIGKILL');
    await until('new servers', () => servers.every((name) => !before.includes(up.server(name) ?? before[0])));
    await until('readiness', () => isReady(up.url));
    expect((await up.client('demo').get('/v1/agents/demo')).version).toBe(1);
  });

  test('kill -9 of up alone takes its servers along, and it starts again with its data', async () => {
    up.child.kill('SIGKILL');
    await until('the servers to end', () => !up.server('nats') && !up.server('postgres'));
    up = await launch(dataDir);
    await up.printed(DEMO_OVER);
    expect(up.output).not.toContain('Demo:');
    expect((await up.client('operator').get('/v1/tenants')).data).toMatchObject([{ name: 'Demo' }]);
  });

  test('SIGTERM to the group lets a call end, and what it did outlasts kill -9 of the group', async () => {
    const hold = gate();
    const bank = await fakeEndpoint(() => hold.wait().then(() => ({ body: { paid: true } })));
    try {
      await up.client('demo').put('/v1/tools/pay', { target: { type: 'webhook', url: bank.url } });
      const { id } = await up.client('demo').post('/v1/calls', { tool: 'pay', arguments: {}, wait: false });
      await hold.reached;
      const ended = up.signalGroup('SIGTERM');
      await up.printed('Draining');
      hold.open();
      expect(await ended).toBe(0);
      expect([up.server('nats'), up.server('postgres')]).toEqual([undefined, undefined]);

      await (await (await launch(dataDir)).printed(RUNNING)).signalGroup('SIGKILL');
      up = await (await launch(dataDir)).printed(RUNNING);
      expect(await up.client('demo').get(`/v1/calls/${id}`)).toMatchObject({ output: { paid: true } });
      expect(bank.requests).toHaveLength(1);
    } finally {
      await bank.stop();
    }
  });
});
