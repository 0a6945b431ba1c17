import { stringifyJson } from '#json';
import { anthropic } from '../../providers/anthropic';
import { chatCompletions } from '../../providers/chat-completions';
import { toWireRequest } from '../../providers/request/wire-request';
import { requestTokens } from './sizes';
import { textTokens } from './text-tokens';

const object = (names: string[], schema: object) => ({
  type: 'object',
  properties: Object.fromEntries(names.map((name) => [name, schema])),
});
const names = (prefix: string) => Array.from({ length: 50 }, (_, index) => prefix + index);
const large = object(names('field'), { type: 'string', description: 'A few words about this field' });
const toolWith = (parameters: object) => ({ tools: [{ name: 'quote', parameters }] });
const claude = { provider: 'anthropic', model: 'claude' };
const at = (host: string) => ({ provider: 'openai-compatible', model: 'm', base_url: `https://${host}` });
const said = (role: string, more = {}) => ({ role, parts: [{ type: 'text', text: 'Hi' }], ...more });
const providerData = {
  source: 'openai-compatible model.test m',
  fields: { reasoning_content: 'so what now '.repeat(1000) },
};

it.each([
  ['aliases', claude, toolWith(object(names('$filter'), { type: 'string' }))],
  ['a root with branches', at('model.test'), toolWith({ anyOf: [large] })],
  [
    'inlined references',
    at('a.googleapis.com'),
    toolWith({ ...object(names('a'), { $ref: '#/$defs/large' }), $defs: { large } }),
  ],
  ['an output format', claude, { system: stringifyJson(large), outputSchema: large }],
  [
    'reasoning in a field',
    at('model.test'),
    { messages: [said('user'), said('assistant', { providerData }), said('user')] },
  ],
])('counts %s', async (_what, model, fields) => {
  const request: any = { model, system: '', tools: [], messages: [said('user')], ...fields };
  const provider = model === claude ? anthropic : chatCompletions;
  const { body } = provider.buildRequest(await toWireRequest(request, provider.defaultBaseUrl));
  const sent = JSON.stringify(body, (_key, value) => (value?.next ? [...value] : value));
  // The rest is the body's own field names.
  expect(requestTokens(request) / textTokens(sent)).toBeGreaterThan(0.9);
});
