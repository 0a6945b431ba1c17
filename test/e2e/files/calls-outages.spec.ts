import { gate, until } from '#testing';
import { object } from '../agents/stage';
import { call, ended, startCall } from '../calls/call-fixtures';
import { binary, MIB, picture, receiver } from './calls-stage';
import { sha256, useFileStore } from './store-stage';

const stage = useFileStore({ processes: true, env: { TOOLBUS_PATIENCE_MS: '0' } });
const large = picture(3 * MIB);

/** A call whose first reply has been stored in part, and goes on once `rest` is open. */
async function halfStored(staged: Awaited<ReturnType<typeof stage>>, fields: object) {
  const rest = gate();
  const endpoint = await staged.tool('draw', fields, async (_, response) => {
    response.writeHead(200, { 'content-type': 'image/png' }).write(large.subarray(0, MIB));
    await rest.wait();
    response.end(large.subarray(MIB));
  });
  const started = await startCall(staged.api, 'draw');
  await until('the upload to begin', async () => (await staged.contents()).length > 0);
  return { rest, endpoint, started };
}

test('a store that goes away during a reply costs the file, and the call is not sent again', async () => {
  const staged = await stage();
  const { rest, endpoint, started } = await halfStored(staged, { idempotent: true });
  await staged.toolbus.kill('orchestrator');
  rest.open();
  const { status, output } = await ended(staged.api, started);
  await staged.toolbus.start('orchestrator');
  expect([status, output.file_not_stored.code, endpoint.requests.length]).toEqual([
    'succeeded',
    'unavailable',
    1,
  ]);
});

test('an executor that dies during a reply leaves no file, and the next attempt stores its own', async () => {
  const staged = await stage();
  const { rest, started } = await halfStored(staged, { idempotent: true });
  await staged.toolbus.restart('executor');
  rest.open();
  const { attempts, output } = await ended(staged.api, started);
  expect(attempts.map(({ outcome }: any) => outcome)).toEqual(['unknown', 'succeeded']);
  expect(sha256(await staged.read(output.file.id))).toBe(sha256(large));
  expect((await staged.api.get('/v1/files')).data).toHaveLength(1);
});

test('a call that is to send a file waits for the store, and uses no attempt meanwhile', async () => {
  const { api, toolbus, store, using } = await stage();
  const { url, uploads } = await using(receiver());
  const target = { type: 'webhook', url, body_format: 'binary', body: '{input.file}' };
  await api.put('/v1/tools/send', { parameters: object({ file: binary }), target, approval: true });
  const waiting = await call(api, 'send', { file: (await store(large)).id });
  await toolbus.kill('orchestrator');
  expect(await api.post(`/v1/calls/${waiting.id}/approve`, {})).toMatchObject({
    status: 'queued',
    attempts: [],
  });
  await toolbus.start('orchestrator');
  expect(await ended(api, waiting)).toMatchObject({ status: 'succeeded', attempts: [{ number: 1 }] });
  expect(uploads.map(({ bytes }) => sha256(bytes))).toEqual([sha256(large)]);
});
