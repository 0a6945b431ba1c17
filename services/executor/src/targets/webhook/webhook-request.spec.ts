import fc from 'fast-check';
import type { WebhookTarget } from '#contracts';
import type { JsonObject } from '#json';
import { UnsendableCall } from '../../calls/failures';
import { webhookRequest } from './webhook-request';

const tool = { name: 'tool', version: 1, parameters: { type: 'object', properties: { id: {}, note: {} } } };
const secrets = { HOOK: 'https://hooks.example.com/T1?token=a/b' };

function request(target: Partial<WebhookTarget>, input: JsonObject = {}, vars: JsonObject = {}) {
  const whole = { type: 'webhook' as const, url: 'https://api.example.com/', ...target };
  return webhookRequest(whole, { tool, input, scope: { input, vars, secrets } });
}

test('an argument in the path is encoded, and not sent again', () => {
  const url = 'https://api.example.com/users/{input.id}';
  const input = { id: '../a b?', note: 'n' };
  expect(request({ url }, input)).toMatchObject({
    url: 'https://api.example.com/users/..%2Fa%20b%3F',
    body: '{"note":"n"}',
  });
  expect(request({ url: `${url}#top`, method: 'DELETE' }, input).url).toMatch(/%3F\?note=n$/);
});

test('no value leaves its place in the URL', () => {
  const pieces = fc.constantFrom(
    '.',
    '/',
    '\\',
    '%2e',
    '?',
    '#',
    '@',
    '&',
    '=',
    ' ',
    '\t',
    '\n',
    'a',
    'é',
    '{vars.x}',
  );
  const values = fc.array(pieces, { maxLength: 4 }).map((parts) => parts.join(''));
  const url = 'https://api.example.com/users/{input.id}/notes?q={input.note}';
  const property = fc.property(values, values, (id, note) => {
    const build = () => new URL(request({ url, method: 'GET' }, { id, note }).url);
    if (['', '.', '..'].includes(id)) return expect(build).toThrow(UnsendableCall);
    const { host, pathname, searchParams } = build();
    expect(host).toBe('api.example.com');
    expect(pathname.split('/').map(decodeURIComponent)).toEqual(['', 'users', id, 'notes']);
    expect([...searchParams]).toEqual([['q', note]]);
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test('a secret may be the whole URL, and a variable only a subdomain', () => {
  expect(request({ url: '{secrets.HOOK}', method: 'GET' }, { id: 1 }).url).toBe(`${secrets.HOOK}&id=1`);
  const regional = { url: 'https://{vars.region}.example.com/' };
  expect(request(regional, {}, { region: 'eu-1' }).url).toBe('https://eu-1.example.com/');
  for (const region of ['other.example/', 'a@b', ''])
    expect(() => request(regional, {}, { region })).toThrow(UnsendableCall);
  for (const url of [
    'https://{vars.x}/',
    'https://api.example.co{vars.x}/',
    'https://{input.id}.example.com/',
  ]) {
    expect(() => request({ url }, { id: 'm' }, { x: 'm' })).toThrow(UnsendableCall);
  }
});

test('a body keeps types, and leaves out what an absent optional argument would fill', () => {
  const body = { user: { id: '{input.id}', note: '{input.note}' }, text: 'No. {input.id}' };
  const made = request({ body, headers: { 'X-Note': '{input.note}' } }, { id: 7 });
  expect(made.body).toBe('{"user":{"id":7},"text":"No. 7"}');
  expect(made.headers).toEqual({ 'content-type': 'application/json' });
});

test('a header takes UTF-8, and no line break', () => {
  const target = { headers: { 'X-Note': '{input.note}' } };
  expect(Buffer.from(request(target, { note: 'Łódź' }).headers['x-note']!, 'latin1').toString()).toBe('Łódź');
  expect(() => request(target, { note: 'a\r\nX-Other: 1' })).toThrow(/"X-Note" must not hold a line break/);
});
