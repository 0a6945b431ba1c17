import fc from 'fast-check';
import { Keyring, UnknownKeyError } from './keyring';

const secretId = { tenant_id: '0190a0a0-0000-7000-8000-00000000000a', name: 'KEY' };
const keyring = new Keyring('first key', []);

test('any text comes back, U+0000 and lone surrogates included', () => {
  const texts = fc.array(fc.nat(0xffff)).map((units) => String.fromCharCode(...units));
  const comesBack = (text) => keyring.open({ ...secretId, ...keyring.seal(secretId, text) }) === text;
  fc.assert(fc.property(texts, comesBack), { seed: 1, examples: [['a\u0000\ud800']] });
});

test('a value opens only for its own tenant and name, and only unchanged', () => {
  const stored = { ...secretId, ...keyring.seal(secretId, 'sk-1') };
  const changed = Buffer.from(stored.sealed);
  changed[13] ^= 1;
  for (const fault of [
    { name: 'OTHER' },
    { tenant_id: secretId.tenant_id.replace(/a$/, 'b') },
    { sealed: changed },
  ]) {
    expect(() => keyring.open({ ...stored, ...fault })).toThrow('unable to authenticate');
  }
});

test('a previous key reads and the current one writes', () => {
  const rotated = new Keyring('second key', ['first key']);
  expect(rotated.open({ ...secretId, ...keyring.seal(secretId, 'old') })).toBe('old');
  expect(() => keyring.open({ ...secretId, ...rotated.seal(secretId, 'new') })).toThrow(UnknownKeyError);
});
