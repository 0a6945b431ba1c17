import { CreateCall, CreateKey, CreateTurn, newId } from '#contracts';
import { parseJson } from '#json';
import { identifyRequest } from './request-identity';

const tenant = { tenant_id: newId() };
const identify = (key, { operation = CreateCall, caller = tenant, body = '{}', params = {} }: any = {}) =>
  identifyRequest(operation, caller, { params, query: {}, body: parseJson(body) as any }, key);

test('a quoted key is the same as a bare one', () => {
  expect(identify('"order-17"')).toEqual(identify('order-17'));
  expect(identify('"a\\"b"')).toEqual(identify('a"b'));
});

test("each tenant, operation and browser's conversation has keys of its own", () => {
  const ids = [
    identify('k'),
    identify('l'),
    identify('k', { operation: CreateTurn }),
    identify('k', { caller: { tenant_id: newId() } }),
    identify('k', { caller: { ...tenant, conversation_id: newId() } }),
  ].map(({ request_id }) => request_id);
  expect(new Set(ids).size).toBe(5);
});

test('the fingerprint ignores key order, and sees the path and every digit', () => {
  const of = (body, params = {}) => identify('k', { body, params }).fingerprint;
  expect(of('{"a":[{"2":1,"1":2}],"b":1}')).toBe(of('{"b":1,"a":[{"1":2,"2":1}]}'));
  expect(of('{"n":7300000000000000123}')).not.toBe(of('{"n":7300000000000000124}'));
  expect(of('{}', { id: 'a' })).not.toBe(of('{}', { id: 'b' }));
});

test('without a key, or where none is taken, each request is new', () => {
  expect(identify(undefined)).not.toEqual(identify(undefined));
  expect(identify('k', { operation: CreateKey })).not.toEqual(identify('k', { operation: CreateKey }));
});

test.each(['', '""', 'k'.repeat(256)])('the key %# is refused by name', (key) => {
  expect(() => identify(key)).toThrow('Idempotency-Key must have 1 to 255 characters');
});
