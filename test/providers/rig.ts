import { Egress } from '#egress';
import { type EndpointAnswer, type FakeEndpoint, fakeEndpoint } from '#testing';
import { callsIn, textOfParts, textParts } from '../../services/orchestrator/src/messages/message';
import { generate } from '../../services/orchestrator/src/providers';

export const stock = {
  name: 'stock',
  parameters: { type: 'object', properties: { sku: { type: 'string' } } },
};
export const user = (content) => ({ role: 'user', content });
export const assistant = (content, more = {}) => ({ role: 'assistant', content, ...more });
export const force = (name) => ({ type: 'function', function: { name } });

/** Tests write a message as `{role, content, calls}`, unless they give its parts. */
function withParts(message) {
  const { role, content, calls = [], parts } = message;
  if (parts) return message;
  return { role, parts: [...textParts(content), ...calls.map((call) => ({ type: 'call', ...call }))] };
}

/** The history that the orchestrator keeps of a reply with calls. */
export function answered(reply) {
  let count = 0;
  const parts = (reply.parts ?? reply.calls.map(({ name }) => ({ type: 'call', name }))).map((part) =>
    part.type === 'call' ? { ...part, id: `id-${count++}`, arguments: {} } : part,
  );
  const results = callsIn<any>(parts).map(({ id }) => ({
    role: 'tool',
    parts: [{ type: 'result', callId: id, text: 'done' }],
  }));
  return [user('Hi'), { role: 'assistant', parts, providerData: reply.providerData }, ...results];
}

/** Refuses each request whose text matches, and gives `answer` to the others. */
export const refusing =
  (pattern: RegExp, message: string, answer, status = 400) =>
  ({ text }) =>
    pattern.test(text) ? { status, body: { error: { message } } } : answer;

export const frames = (...events) =>
  events.map((event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`).join('');
export const stream = (...events) => ({
  headers: { 'content-type': 'text/event-stream' },
  body: frames(...events),
});
export const chunk = (delta, finish_reason: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason }],
});

const VENDOR_DOMAINS = ['googleapis.com', 'openai.com', 'deepseek.com', 'mistral.ai', 'openrouter.ai'];

/** Gives `ask`, which runs one generation against a loopback server. Every host name leads to that server. */
export function modelRig(provider: string) {
  const egress = new Egress({
    allow: ['model.test', 'other.test', ...VENDOR_DOMAINS.map((domain) => `loopback.${domain}`)],
    resolve: async () => [{ address: '127.0.0.1', family: 4 }],
  });
  let endpoint: FakeEndpoint;
  let current: EndpointAnswer;
  beforeAll(async () => {
    endpoint = await fakeEndpoint((...args) => (typeof current === 'function' ? current(...args) : current));
  });
  afterAll(() => Promise.all([egress.close(), endpoint.stop()]));

  return async (answer: EndpointAnswer, fields: any = {}) => {
    const { host = 'model.test', path = '/v1', model, silenceMs, ...given } = fields;
    const base_url = endpoint.url.replace('127.0.0.1', host) + path;
    const before = endpoint.requests.length;
    const deltas: string[] = [];
    current = answer;
    const request = {
      model: { provider, model: 'm', base_url, ...model },
      system: '',
      tools: [stock],
      position: 0,
      signal: new AbortController().signal,
      onText: (text) => deltas.push(text),
      ...given,
      messages: (given.messages ?? [user('Hi')]).map(withParts),
    };
    const outcome: any = await generate(request, egress, silenceMs);
    const requests = endpoint.requests.slice(before);
    const parts = outcome.reply?.parts;
    const reply = parts && { ...outcome.reply, text: textOfParts(parts), calls: callsIn(parts) };
    return { ...outcome, reply, deltas, requests, sent: requests.at(-1) };
  };
}
