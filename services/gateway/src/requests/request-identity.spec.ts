import { hash } from 'node:crypto';
import fc from 'fast-check';
import { CancelCall, CreateCall, CreateTurn, newId } from '#contracts';
import { entriesOf, isJsonObject, objectOf, parseJson, parseJsonAsync, stringifyJson } from '#json';
import { identifyRequest } from './request-identity';

const tenant = { tenant_id: newId() };
const identify = (key, { operation = CreateCall, caller = tenant, body = '{}', params = {} }: any = {}) =>
  identifyRequest(operation, caller, { params, query: {}, body: parseJson(body) as any }, key);

test('a quoted key is the same as a bare one', async () => {
  expect(await identify('"order-17"')).toEqual(await identify('order-17'));
  expect(await identify('"a\\"b"')).toEqual(await identify('a"b'));
});

test("each tenant, operation, fixed user and browser's conversation has keys of its own", async () => {
  const identities = await Promise.all([
    identify('k'),
    identify('l'),
    identify('k', { operation: CreateTurn }),
    identify('k', { caller: { tenant_id: newId() } }),
    identify('k', { caller: { ...tenant, conversation_id: newId() } }),
    ...['ann', 'bob', tenant.tenant_id].map((user) =>
      identify('k', { caller: { ...tenant, restrictions: { user } } }),
    ),
  ]);
  const ids = identities.map(({ request_id }) => request_id);
  expect(new Set(ids).size).toBe(8);
});

test('the fingerprint ignores key order, and sees the path and every digit', async () => {
  const of = async (body, params = {}) => (await identify('k', { body, params })).fingerprint;
  expect(await of('{"a":[{"2":1,"1":2}],"b":1}')).toBe(await of('{"b":1,"a":[{"1":2,"2":1}]}'));
  expect(await of('{"n":7300000000000000123}')).not.toBe(await of('{"n":7300000000000000124}'));
  expect(await of('{}', { id: 'a' })).not.toBe(await of('{}', { id: 'b' }));
});

test('without a key, or where none is taken, each request is new', async () => {
  expect(await identify(undefined)).not.toEqual(await identify(undefined));
  expect(await identify('k', { operation: CancelCall })).not.toEqual(
    await identify('k', { operation: CancelCall }),
  );
});

test.each(['', '""', 'k'.repeat(256)])('the key %# is refused by name', async (key) => {
  await expect(identify(key)).rejects.toThrow('Idempotency-Key must have 1 to 255 characters');
});

test('the fingerprint is the hash of the path and body with sorted keys, as stored requests have it', async () => {
  const sorted = (value) => {
    if (Array.isArray(value)) return value.map(sorted);
    if (!isJsonObject(value)) return value;
    const entries = entriesOf(value).toSorted(([a], [b]) => (a < b ? -1 : 1));
    return objectOf(entries.map(([key, field]) => [key, sorted(field)]));
  };
  const check = async (text) => {
    const input = { params: { id: 'a' }, query: {}, body: (await parseJsonAsync(text)) as any };
    const { fingerprint } = await identifyRequest(CreateCall, tenant as any, input, 'k');
    expect(fingerprint).toBe(hash('sha256', stringifyJson(sorted([input.params, parseJson(text)]))));
  };
  await fc.assert(
    fc.asyncProperty(fc.json(), (json) => check(`{"b":${json},"a":[]}`)),
    { seed: 1, numRuns: 300 },
  );
  const item = String.raw`{"z":1.50, "10":1e2, "9":"\u00e9\/\"},", "":7300000000000000123, "\n":-0, "z":{}}`;
  await check(`{"list":[${Array(10_000).fill(item).join()}]}`);
});
