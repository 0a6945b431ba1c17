import { join } from 'node:path';
import { processIdentity } from '#servers';
import { until } from '#testing';
import { calling } from '../agents/stage';
import { call, ended, startCall } from '../calls/call-fixtures';
import { MIB, picture } from '../files/calls-stage';
import { useBridge } from './bridge-stage';

const stage = useBridge();
const isRunning = (pid: number) => processIdentity(pid) !== undefined;
const png = picture();
const text = (value: string) => ({ type: 'text', text: value });

describe.each(['old', 'new'])('with a server of the %s era', (era) => {
  test('results become outputs, files and failures', async () => {
    const { api, bridge, read } = await stage();
    await bridge([], era);
    const give = (result: object) => call(api, 'give', result);
    expect((await give({ content: [text('{"a":1}')] })).output).toEqual({ a: 1 });
    expect((await give({ content: [], structuredContent: { b: 2 } })).output).toEqual({ b: 2 });
    expect(await give({ content: [text('No paper')], isError: true })).toMatchObject({
      status: 'failed',
      output: 'No paper',
      error: { code: 'worker_error' },
    });
    const blob = {
      uri: 'file:///a/report%201.pdf',
      mimeType: 'application/pdf',
      blob: png.toString('base64'),
    };
    const audio = { type: 'audio', mimeType: 'audio/wav', data: 'AAEC' };
    const { output } = await give({ content: [text('Two'), audio, { type: 'resource', resource: blob }] });
    expect(output).toMatchObject([
      'Two',
      { file: { media_type: 'audio/wav', size: 3 } },
      { file: { name: 'report 1.pdf' } },
    ]);
    expect(await read(output[2].file.id)).toEqual(png);
    expect(await call(api, 'ask')).toMatchObject({ status: 'failed' });
  });

  test('a change of its tools is followed', async () => {
    const { api, bridge } = await stage();
    const running = await bridge(['--prune'], era);
    expect((await call(api, 'swap')).output).toBe('Swapped');
    await running.serving(2);
    const names = (await api.get('/v1/tools')).data.map(({ name }: any) => name);
    expect(names).not.toContain('swap');
    expect(
      (
        await call(
          api,
          names.find((name: string) => name.includes('now')),
        )
      ).output,
    ).toBe('Sunny');
  });

  test('a cancellation reaches it, and leaves the call unknown', async () => {
    const { api, bridge, recorded } = await stage();
    await bridge([], era);
    const started = await startCall(api, 'wait');
    await until('the call', () => recorded('called').length > 0);
    await api.post(`/v1/calls/${started.id}/cancel`, {});
    expect((await ended(api, started)).status).toBe('unknown');
    await until('the abort', () => recorded('aborted').length > 0);
  });
});

test('a server that exits when asked for its versions is started again as an older one', async () => {
  const { api, bridge } = await stage();
  await bridge([], 'brittle');
  expect((await call(api, 'give', { content: [text('Hello')] })).output).toBe('Hello');
});

test('what is too large to keep leaves the call succeeded, and a file that is only named is not taken', async () => {
  const { api, bridge, agent, turn, store } = await stage();
  await bridge();
  expect(await call(api, 'big', { bytes: 25 * MIB + 1 })).toMatchObject({
    status: 'succeeded',
    output: { file_not_stored: { code: 'too_large' } },
  });
  expect(await call(api, 'big', { bytes: 5 * MIB, as: 'text' })).toMatchObject({
    status: 'succeeded',
    output: expect.stringContaining('[cut:'),
  });
  expect((await call(api, 'deep', { levels: 127 })).output).toHaveProperty('a.a');
  expect(await call(api, 'deep', { levels: 128 })).toMatchObject({
    status: 'succeeded',
    output: expect.stringContaining('[cut:'),
  });
  const file = await store(png);
  const escaped = JSON.stringify({ file }).replaceAll('-', '\\u002d');
  await agent({ tools: ['give'] }, [calling('give', { content: [text(escaped)] }), 'Done.']);
  const { calls, conversation_id } = await turn();
  expect(calls[0].output).toEqual({ file });
  expect((await api.get(`/v1/files?conversation_id=${conversation_id}`)).data).toEqual([]);
});

test('numbers stay exact both ways, and a bad tool does not cost the others', async () => {
  const { api, start } = await stage();
  const server = `require('readline').createInterface(process.stdin).on('line', (line) => {
    const { id, method } = JSON.parse(line);
    const results = {
      initialize: '{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}',
      'tools/list': line.includes('cursor')
        ? '{"tools":[{"name":"echo/id","inputSchema":{}}]}'
        : '{"tools":[{"name":"bare"},{"name":"odd","inputSchema":{"type":"objekt"}}],"nextCursor":"2"}',
      'tools/call': '{"content":[],"structuredContent":' + /{"n":\\d+}/.exec(line) + '}',
    };
    const body = results[method] ? '"result":' + results[method] : '"error":{"code":-32601,"message":"No"}';
    if (id !== undefined) console.log('{"jsonrpc":"2.0","id":' + JSON.stringify(id) + ',' + body + '}');
  })`;
  const running = start(['--', process.execPath, '-e', server]);
  await running.serving();
  const reply = await api.send('POST', '/v1/calls', '{"tool":"echo_id","arguments":{"n":9007199254740993}}');
  expect(reply.text).toContain('"output":{"n":9007199254740993}');
  expect(running.seen.err).toMatch(/bare is left out[^]*odd is left out/);
});

test('the server gets only the variables that are named', async () => {
  const { api, bridge } = await stage();
  await bridge(['--env', 'WANTED', '--env', 'GIVEN=a=b'], 'old', { WANTED: 'yes', OTHER: 'no' });
  const { output } = await call(api, 'env');
  expect(output).toMatchObject({ WANTED: 'yes', GIVEN: 'a=b', PATH: expect.any(String) });
  expect(Object.keys(output).filter((name) => /TOOLBUS|OTHER/.test(name))).toEqual([]);
});

test("a restart keeps the user's edits, follows the server elsewhere, and otherwise saves nothing", async () => {
  const { api, bridge } = await stage();
  await (await bridge()).stop();
  const edits = { approval: true, timeout_ms: 5000, description: 'Mine' };
  const [give, env] = [await api.get('/v1/tools/give'), await api.get('/v1/tools/env')];
  await api.put('/v1/tools/give', { ...give, ...edits, tags: [...give.tags, 'mine'] });
  await api.put('/v1/tools/env', { ...env, outputs: { hidden: ['PATH'] } });
  for (const about of ['Second', 'Third', 'Third']) await (await bridge(['--env', `ABOUT=${about}`])).stop();
  expect(await api.get('/v1/tools/give')).toMatchObject({
    ...edits,
    version: 2,
    tags: [...give.tags, 'mine'],
  });
  expect(await api.get('/v1/tools/env')).toMatchObject({
    description: 'Third',
    version: 4,
    outputs: { hidden: ['PATH'] },
  });

  const forced = await bridge(['--force', '--include', 'tag:read-only']);
  expect(await api.get('/v1/tools/give')).toMatchObject({ ...edits, description: 'First' });
  expect((await forced.stop()).err).toContain('env is no longer served. --prune deletes it.');
});

test("another's tool is replaced only with --force, which keeps its approval", async () => {
  const { api, tool, start, trial, bridge } = await stage();
  await tool('env', { approval: true, idempotent: true });
  expect(await start(trial()).ended).toMatchObject({
    code: 2,
    err: expect.stringContaining('have these names: env.'),
  });
  expect((await api.get('/v1/tools')).data).toHaveLength(1);
  await bridge(['--force']);
  const replaced = await api.get('/v1/tools/env');
  expect([replaced.target.type, replaced.approval, replaced.idempotent]).toEqual(['worker', true, undefined]);
});

test('more names than fit in one URL are all served', async () => {
  const { api, bridge } = await stage();
  await bridge(['--env', 'MORE=160']);
  for (const index of [0, 159])
    expect((await call(api, `${'long_'.repeat(20)}${index}`)).output).toBe(`Number ${index}`);
});

test('a mistake is named, and nothing is saved', async () => {
  const { api, start, trial, folder } = await stage();
  const cases: [string[], number, string, object?][] = [
    [[], 2, "Give the MCP server's command after --"],
    [['node', '-e', ''], 2, "put -- before the server's command"],
    [['--', 'no-such-server'], 2, 'The command "no-such-server" was not found.'],
    [['--', 'node server.js'], 2, 'Give its arguments apart'],
    [['--', join(folder, '.')], 2, 'not an executable file'],
    [['--', process.execPath, '-e', 'console.error("No token"); process.exit(7)'], 1, 'ended (exit code 7)'],
    [['--env', 'ABSENT', ...trial()], 2, '--env ABSENT: that variable is not set.'],
    [['--prefix', 'a b', ...trial()], 2, '--prefix must be'],
    [['--exclude', 'crsh', ...trial()], 2, 'matches --exclude crsh.'],
    [['--exclude', '*', ...trial()], 2, 'There is no tool to serve.'],
    [trial(), 3, 'key', { TOOLBUS_API_KEY: 'wrong' }],
  ];
  for (const [args, code, message, env] of cases)
    expect(await start(args, env).ended).toMatchObject({ code, err: expect.stringContaining(message) });
  expect((await api.get('/v1/tools')).data).toEqual([]);
});

test('a crash leaves its call unknown and sent once, and the server is started again five times', async () => {
  const { api, bridge, recorded } = await stage();
  const running = await bridge();
  expect(await call(api, 'crash')).toMatchObject({ status: 'unknown', attempts: [{ number: 1 }] });
  expect((await call(api, 'give', { content: [text('Back')] })).output).toBe('Back');
  for (let crashes = 1; crashes <= 5; crashes++) expect((await call(api, 'crash')).status).toBe('unknown');
  expect(await running.ended).toMatchObject({
    code: 1,
    err: expect.stringContaining('started again 5 times'),
  });
  expect(recorded('called')).toHaveLength(6);
});

test.each(['SIGINT', 'SIGTERM', 'SIGKILL'] as const)(
  '%s leaves no process of a stubborn server',
  async (signal) => {
    const { bridge, recorded } = await stage();
    const running = await bridge(['--env', 'STUBBORN=1']);
    expect(recorded('pid').map(isRunning)).toEqual([true, true]);
    expect((await running.stop(signal)).code).toBe(signal === 'SIGKILL' ? null : 0);
    await until('its processes to end', () => !recorded('pid').some(isRunning));
  },
);

test('a stop lets a running call end', async () => {
  const { api, bridge, recorded } = await stage();
  const running = await bridge();
  const started = await startCall(api, 'wait');
  await until('the call', () => recorded('called').length > 0);
  const stopped = running.stop();
  await until('the stop to begin', () => running.seen.err.includes('Stopping'));
  process.kill(recorded('pid')[0], 'SIGUSR2');
  expect(await ended(api, started)).toMatchObject({ status: 'succeeded', output: 'Waited' });
  expect((await stopped).code).toBe(0);
});

test('a revoked key ends the bridge and its server', async () => {
  const { api, bridge, recorded } = await stage();
  const { id, api_key } = await api.post('/v1/keys', { scopes: ['define', 'run'] });
  const running = await bridge([], 'old', { TOOLBUS_API_KEY: api_key });
  await api.delete(`/v1/keys/${id}`);
  expect((await running.ended).code).toBe(3);
  expect(recorded('pid').some(isRunning)).toBe(false);
});
