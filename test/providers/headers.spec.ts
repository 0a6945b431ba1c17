import { fakeEndpoint } from '#testing';
import { block, PROTOCOLS } from './events';
import { answered, modelRig, stream } from './rig';

const TOKEN = 'tk-77c1d9e04ab3';
const WORKSPACE = 'wrkspc_01f3a9c2';

describe.each(Object.entries(PROTOCOLS))('the headers of a model of %s', (provider, { say, call, end }) => {
  const ask = modelRig(provider);
  const ok = stream(say('Yes'), ...end);

  it('are sent, in place of those of the same name', async () => {
    const headers = { Authorization: 'Token own\n', 'X-Api-Key': 'own', Accept: '*/*', 'api-key': TOKEN };
    const { sent } = await ask(ok, { model: { api_key: 'sk-unused', headers } });
    expect(sent.headers).toMatchObject({
      authorization: 'Token own',
      'x-api-key': 'own',
      accept: '*/*',
      'api-key': TOKEN,
    });
  });

  it.each([
    [{ 'x-team': `${TOKEN}\r\nx-other: 1` }, 'header x-team may hold only printable ASCII'],
    [{ 'x team': 'a' }, 'cannot set "x team"'],
    [{ Host: 'other.test' }, 'cannot set "Host"'],
  ])('are refused as %j', async (headers, cause) => {
    expect(await ask(ok, { model: { headers } })).toMatchObject({
      requests: [],
      failure: { code: 'model_error', isUnusable: true, message: expect.stringContaining(cause) },
    });
  });

  it('have their credentials and secrets redacted', async () => {
    const headers = { authorization: `Bearer ${TOKEN}`, workspace: WORKSPACE, 'x-title': 'Corner shop' };
    const fields = { model: { headers }, secrets: [WORKSPACE] };
    const text = `Corner shop: ${TOKEN} ${WORKSPACE}`;
    const redacted = 'Corner shop: [redacted] [redacted]';
    const pieces = [text.slice(0, 20), text.slice(20, 35), text.slice(35)].map(say);
    const { reply, deltas } = await ask(
      stream(...pieces, call('stock', `{"sku":"${TOKEN}"}`), ...end),
      fields,
    );
    expect([deltas.join(''), reply.text]).toEqual([redacted, redacted]);
    expect(reply.calls[0].argumentsText).toBe('{"sku":"[redacted]"}');
    expect((await ask({ status: 401, body: text }, fields)).failure.message).toBe(
      `The model answered 401: ${redacted}`,
    );
  });

  it('do not follow a redirect to another origin', async () => {
    const other = await fakeEndpoint(ok);
    const location = other.url.replace('127.0.0.1', 'other.test');
    const model = { api_key: TOKEN, headers: { workspace: WORKSPACE } };
    const { reply } = await ask({ status: 307, headers: { location } }, { model }).finally(other.stop);
    expect(reply.text).toBe('Yes');
    expect(JSON.stringify(other.requests[0]!.headers)).not.toMatch(new RegExp(`${TOKEN}|${WORKSPACE}`));
  });
});

describe("Claude's betas", () => {
  const ask = modelRig('anthropic');

  it("are both the model's and those that the request needs", async () => {
    const { call, end } = PROTOCOLS.anthropic;
    const thoughtful = stream(block(0, { type: 'thinking', signature: 's' }), call('stock', '{}'), ...end);
    const messages = answered((await ask(thoughtful)).reply);
    const { sent } = await ask(thoughtful, { messages, model: { headers: { 'Anthropic-Beta': 'a, b,a' } } });
    expect(sent.headers['anthropic-beta']).toBe('thinking-binding-controls-2026-08-01,a,b');
  });
});
