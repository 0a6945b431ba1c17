import { derivedId } from '#contracts';
import { ended, startCall } from '../calls/call-fixtures';
import { MIB, picture, replying } from './calls-stage';
import { sha256, useFileStore } from './store-stage';

const stage = useFileStore({ ownPublicUrl: true });
const png = picture();

async function job(tenant?: Parameters<typeof stage>[0]) {
  const staged = await stage(tenant);
  const { api, tool } = staged;
  const endpoint = await tool('render', {}, replying(png));
  await api.put('/v1/secrets/KEY', { value: 'key-98765' });
  await api.put('/v1/tools/render', {
    target: { type: 'webhook', url: endpoint.url, api_key: '{secrets.KEY}', callback: {} },
  });
  const started = await startCall(api, 'render');
  const url = (await endpoint.received())[0]!.headers['toolbus-callback-url']!;
  return {
    ...staged,
    url,
    post: async (body: Uint8Array, headers: Record<string, string> = {}, to = url) =>
      (await fetch(to, { method: 'POST', body, headers })).status,
    result: () => ended(api, started),
    stored: async () => (await api.get('/v1/files')).data,
  };
}

test.each([
  ['image/png', png],
  ['application/pdf', picture(25 * MIB)],
  ['application/octet-stream', png],
  ['application/octet-stream', picture(5 * MIB)],
])('a callback of %s is a file, which is stored once (%#)', async (type, bytes) => {
  const { post, result, read, stored } = await job();
  const headers = { 'content-type': type, 'content-disposition': 'attachment; filename=key-98765.bin' };
  expect([await post(bytes, headers), await post(bytes, headers), await post(picture(), headers)]).toEqual([
    204, 204, 409,
  ]);
  const { id, status, output } = await result();
  expect([status, output]).toEqual([
    'succeeded',
    { file: { id: expect.any(String), media_type: type, size: bytes.length, name: '[redacted].bin' } },
  ]);
  // A browser sees the call's id, and must not be able to work out the file's.
  expect(output.file.id).not.toBe(derivedId(id, 'callback file'));
  expect(sha256(await read(output.file.id))).toBe(sha256(bytes));
  expect(await stored()).toHaveLength(1);
});

test.each([
  ['application/json; charset=windows-1252', Buffer.from('{"due":"\x80 5"}', 'latin1')],
  ['application/octet-stream', Buffer.from('{"due":"€ 5"}')],
])('a callback of %s is text, and no file is taken after it', async (type, bytes) => {
  const { post, result, stored } = await job();
  expect(await post(Buffer.from('\xff', 'latin1'), { 'content-type': 'text/plain; charset=UTF-8' })).toBe(
    400,
  );
  expect(await post(bytes, { 'content-type': type })).toBe(204);
  expect((await result()).output).toEqual({ due: '€ 5' });
  expect(await post(png, { 'content-type': 'image/png' })).toBe(409);
  expect(await stored()).toEqual([]);
});

test('a wrong URL stores nothing, and a file past the limit still ends its call', async () => {
  const { post, result, stored, url } = await job({ limits: { storage_bytes: 100 } });
  expect(await post(png, { 'content-type': 'image/png' }, `${url}0`)).toBe(404);
  expect(await post(png, { 'content-type': 'image/png' })).toBe(402);
  expect(await result()).toMatchObject({
    status: 'succeeded',
    output: { file_not_stored: { code: 'budget_exceeded' } },
  });
  expect(await stored()).toEqual([]);
});
