import { execFile, spawn } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createReadStream, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { z } from 'zod';
import { LIMITS } from '#contracts';
import { connect, tool } from '#sdk';
import { ensureBuilt, gate, neutralEnv, temporaryDirectory, TOOLBUS_COMMAND, until } from '#testing';
import { calling, object, useToolbus } from '../agents/stage';
import { cableTo } from '../workers/cable';

const begin = useToolbus();
const directory = temporaryDirectory();
const PNG = Buffer.from('\x89PNG\r\n\x1a\n\xff', 'latin1');
const PATH = join(directory.path, '名.png');
const all = (items: AsyncIterable<any>) => Readable.from(items).toArray();
const digest = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');
const bytesOf = async (blob: Blob) => Buffer.from(await blob.arrayBuffer());

beforeAll(() => writeFileSync(PATH, PNG));
afterAll(directory.remove);

async function stage(limits = {}) {
  const staged = await begin({ limits });
  const cable = await staged.using(cableTo(staged.api.url));
  const bus = await connect({ url: cable.url, apiKey: staged.api.apiKey });
  await staged.using(Promise.resolve({ stop: () => bus.close() }));
  return { ...staged, cable, bus };
}

describe('bus.files', () => {
  const named = { name: '名.png', media_type: 'image/png' };
  const unnamed = { media_type: 'application/octet-stream' };

  test.each<[string, () => any, object]>([
    ['a path', () => PATH, named],
    ['a URL', () => pathToFileURL(PATH), named],
    ["a file's stream", () => createReadStream(PATH), named],
    ['a File', () => new File([PNG], '名.png'), named],
    ['a Blob', () => new Blob([PNG], { type: 'image/gif' }), { media_type: 'image/gif' }],
    ['a Buffer', () => PNG, unnamed],
    ['an ArrayBuffer', () => new Uint8Array(PNG).buffer, unnamed],
    ['a web stream', () => new Blob([PNG]).stream(), unnamed],
  ])('uploads %s', async (_kind, source, details) => {
    const { bus } = await stage();
    const file = await bus.files.upload(source());
    expect(file).toEqual({ id: file.id, size: PNG.length, created_at: expect.any(String), ...details });
    const downloaded = await bus.files.download(file.id);
    expect([await bytesOf(downloaded), downloaded.type]).toEqual([PNG, file.media_type]);
  });

  test('lists, counts and deletes, and refuses what cannot be a file', async () => {
    const { bus } = await stage();
    const [kept, gone] = await Promise.all([1, 2].map(() => bus.files.upload(PNG, { user: 'ann' })));
    await bus.files.upload(Buffer.alloc(0));
    await bus.files.delete(gone.id);
    expect(await all(bus.files.list({ user: 'ann' }))).toEqual([await bus.files.get(kept.id)]);
    expect(await bus.files.usage()).toMatchObject({ files: 2, bytes: PNG.length });
    await expect(bus.files.download(gone.id)).rejects.toMatchObject({ code: 'not_found' });
    await expect(bus.files.upload(Buffer.alloc(LIMITS.fileBytes + 1))).rejects.toThrow('25 MiB');
    await expect(bus.files.upload(createReadStream(PATH, 'utf8'))).rejects.toThrow('no encoding');
  });

  test('stores once though the reply is lost, and downloads whole over a connection that breaks', async () => {
    const { bus, cable } = await stage();
    const sent = randomBytes(LIMITS.fileBytes);
    cable.loseReplyTo = 'POST /v1/files';
    const { id } = await bus.files.upload(Readable.from([sent]));
    expect(await all(bus.files.list())).toHaveLength(1);

    const pieces = bus.files.stream(id);
    const { value: first } = await pieces.next();
    cable.cut();
    expect(digest(Buffer.concat([first, ...(await all(pieces))]))).toBe(digest(sent));
    expect(cable.requests.filter((request) => request.includes('/content'))).toHaveLength(2);
  });
});

test("a message's files are its user's, may pass the request's limit, and are sent once", async () => {
  const { bus, agent } = await stage();
  await agent({}, ['Seen.']);
  const seq = await bus.open({ agent: 'agent' }, { user: 'ann' });
  const appended = await seq.append([
    await bus.files.upload(PATH),
    { type: 'file', media_type: 'image/gif', data: PNG },
  ]);
  expect(appended.parts).toMatchObject([{ name: '名.png' }, { media_type: 'image/gif' }]);
  expect((await seq.append(appended.parts!)).parts).toEqual(appended.parts);

  const ask = () =>
    seq.gen({ input: ['Look', new File([Buffer.alloc(5_000_000)], 'a.pdf')], idempotencyKey: 'once' }).turn();
  expect(await ask()).toEqual(await ask());
  expect((await seq.messages())[2]).toMatchObject({ content: 'Look', parts: [{}, { size: 5_000_000 }] });
  expect(await all(bus.files.list({ user: 'ann' }))).toHaveLength(2);
  const tooLarge = seq.gen({ input: [Buffer.alloc(LIMITS.fileBytes + 1)] });
  await expect(all(tooLarge.events())).rejects.toMatchObject({ code: 'too_large' });
});

describe('a function', () => {
  test("that returns bytes gives files, which are its conversation's", async () => {
    const { bus, agent } = await stage();
    await agent({}, [{ calls: [{ name: 'raw' }, { name: 'nested' }] }, 'Done.']);
    const chart = new File([PNG], 'chart.png');
    const tools = [
      { name: 'raw', fn: () => PNG },
      { name: 'nested', fn: () => ({ charts: [chart, chart], at: new Date(0) }) },
    ];
    const seq = await bus.open({ agent: 'agent' }, { tools, user: 'ann' });
    const { calls } = await seq.gen({ input: 'Draw' }).turn();
    const held = await all(bus.files.list({ conversation_id: seq.id, user: 'ann' }));
    const [raw, named] = [undefined, 'chart.png'].map((name) => {
      const { id, media_type, size } = held.find((file) => file.name === name);
      return { file: { id, media_type, size, name } };
    });
    expect(calls.map(({ output }) => output)).toEqual([
      raw,
      { charts: [named, named], at: expect.any(String) },
    ]);
    expect(await bytesOf(await bus.files.download(named.file.id))).toEqual(PNG);
  });

  test('still succeeds if its file is refused', async () => {
    const { bus } = await stage({ storage_bytes: 1 });
    await bus.serve([{ name: 'draw', fn: () => new Blob([PNG], { type: 'image/png' }) }]);
    expect(await bus.calls.create('draw')).toMatchObject({
      status: 'succeeded',
      output: { file_not_stored: { media_type: 'image/png', code: 'budget_exceeded' } },
    });
  });

  test.each(['has timed out', 'has been erased with its user'])(
    'leaves no file if its call %s',
    async (end) => {
      const { api, bus } = await stage();
      const drawing = gate();
      await bus.serve([{ name: 'draw', timeout_ms: 1000, fn: () => drawing.wait().then(() => PNG) }]);
      const { id } = await api.post('/v1/calls', { tool: 'draw', user: 'ann' });
      if (end.includes('erased')) {
        await api.delete('/v1/users/ann');
        await until('the erasure', async () => !(await api.get('/v1/users/ann')).erasing);
        expect((await api.send('GET', `/v1/calls/${id}`)).status).toBe(404);
      }
      drawing.open();
      const deletions = async () => (await api.get('/v1/audit?action=files.delete')).data;
      await until('the late file to be deleted', async () => (await deletions()).length > 0);
      expect(await api.get('/v1/usage/files')).toMatchObject({ files: 0 });
    },
  );

  test("reads a binary parameter, or gets it as Zod's File", async () => {
    const { bus } = await stage();
    await bus.serve([
      tool({
        name: 'plain',
        parameters: {
          type: 'object',
          required: ['scan'],
          properties: { scan: { type: 'string', format: 'binary' } },
        },
        fn: async ({ scan }, { readFile }) => (await readFile(scan)).name,
      }),
      tool({
        name: 'typed',
        parameters: z.object({ scans: z.array(z.file()), cover: z.file().nullable(), label: z.string() }),
        fn: ({ scans, cover, label }) => [scans.map(({ size }) => size), cover?.name, label],
      }),
    ]);
    const { id } = await bus.files.upload(PATH, { user: 'ann' });
    expect((await bus.calls.create('plain', { scan: id })).output).toBe('名.png');
    const { output } = await bus.calls.create('typed', { scans: [id, id], cover: id, label: id });
    expect(output).toEqual([[PNG.length, PNG.length], '名.png', id]);
    await expect(bus.calls.create('plain', { scan: id }, { user: 'bob' })).rejects.toMatchObject({
      code: 'invalid_arguments',
    });
  });
});

test('bus.toolSearch ranks tools, and has the settings', async () => {
  const { bus, agent } = await stage();
  await bus.tools.save('refund_order', { mode: 'mock', mock: { output: 1 }, tags: ['shop'] });
  await bus.tools.save('get_weather', { mode: 'mock', mock: { output: 1 } });
  await agent({ tools: [{ match: 'tag:shop', search: true }] }, []);
  expect(await bus.toolSearch.run('the weather', { limit: 1 })).toMatchObject([{ name: 'get_weather' }]);
  expect(await bus.toolSearch.run('weather order', { agent: 'agent' })).toMatchObject([
    { name: 'refund_order' },
  ]);
  expect(await bus.toolSearch.saveSettings({ embedding_model: null })).toEqual(
    await bus.toolSearch.getSettings(),
  );
});

describe('toolbus chat', () => {
  beforeAll(ensureBuilt, 300_000);

  async function terminal() {
    const staged = await begin();
    const env = { ...neutralEnv(), TOOLBUS_URL: staged.api.url, TOOLBUS_API_KEY: staged.api.apiKey };
    const options = { env, cwd: directory.path };
    const command = [TOOLBUS_COMMAND, 'chat', 'agent'];
    return {
      ...staged,
      chat: (...args: string[]) => promisify(execFile)(process.execPath, [...command, ...args], options),
      async type(lines: string, nodeOptions: string[] = []) {
        const child = spawn(process.execPath, [...nodeOptions, ...command], options);
        let shown = '';
        for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (shown += text));
        child.stdin.write(lines);
        await until('the answer', () => shown.includes('Seen.'));
        child.stdin.end();
        await once(child, 'close');
        return shown;
      },
      async firstMessage() {
        const [{ id }] = (await staged.api.get('/v1/conversations')).data;
        return (await staged.messages({ conversation_id: id }))[0];
      },
    };
  }

  test("attaches a file, and shows and saves a tool's", async () => {
    const { chat, tool, agent, firstMessage } = await terminal();
    const headers = {
      'content-type': 'image/png',
      'content-disposition': 'attachment; filename="chart.png"',
    };
    await tool('draw', { parameters: object({}) }, { headers, body: PNG });
    await agent({ tools: ['draw'] }, [calling('draw'), 'Done.']);
    await expect(chat('Hi', '--attach', 'missing.png')).rejects.toMatchObject({
      code: 2,
      stderr: 'missing.png: no such file or directory\n',
    });

    const { stderr } = await chat('Draw', '--attach', PATH, '--user', 'ann', '--save-files', 'saved');
    expect(await firstMessage()).toMatchObject({ content: 'Draw', parts: [{}, { name: '名.png' }] });
    const id = /<- draw succeeded\n +file (\S+) \(chart.png, image\/png, 9 bytes\)/.exec(stderr)?.[1];
    expect(readdirSync(join(directory.path, 'saved'))).toEqual([`${id}.png`]);
    expect(readFileSync(join(directory.path, 'saved', `${id}.png`))).toEqual(PNG);
  });

  test('takes /attach from a person, and not from a pipe', async () => {
    const person = await terminal();
    await person.agent({}, ['Seen.']);
    const asTerminal = '--import=data:text/javascript,process.stdin.isTTY=process.stderr.isTTY=true';
    const shown = await person.type(`/attach missing.png\n/attach '${PATH}'\nLook\n`, [asTerminal]);
    expect(shown).toContain('missing.png: no such file');
    expect(await person.firstMessage()).toMatchObject({ content: 'Look', parts: [{}, { name: '名.png' }] });

    const script = await terminal();
    await script.agent({}, ['Seen.']);
    await script.type(`/attach ${PATH}\n`);
    expect((await script.firstMessage()).content).toBe(`/attach ${PATH}`);
  });
});
