import { Webhook } from 'standardwebhooks';
import { LIMITS } from '#contracts';
import { fakeCollector, type FakeCollector, freePort, gate, startToolbus, until } from '#testing';
import type { EndpointReply, TestTenant, TestToolbus } from '#testing';
import { call, ended, endpoint, parameters, startCall, times, webhookTool } from './call-fixtures';

const text = { type: 'string' };
let toolbus: TestToolbus;
let collector: FakeCollector;
let api: TestTenant;

beforeAll(async () => {
  collector = await fakeCollector();
  toolbus = await startToolbus({ env: collector.env });
});
afterAll(async () => {
  await toolbus?.stop();
  await collector.stop();
});
beforeEach(async () => {
  api = await toolbus.tenant();
});

describe('what a webhook receives', () => {
  test('the arguments, a key, an idempotency key and a signature that the standard library accepts', async () => {
    const hook = await webhookTool(api, 'book', { body: { id: 7 } }, { target: { api_key: 'key-4417' } });
    const made = await call(api, 'book', { name: 'Åse' });
    expect(made).toMatchObject({ status: 'succeeded', output: { id: 7 }, tool: 'book', tool_version: 1 });
    const { headers, text: body } = hook.requests[0]!;
    expect(headers).toMatchObject({ authorization: 'Bearer key-4417', 'idempotency-key': made.id });
    expect(new Webhook(api.webhookSecret).verify(body, headers)).toEqual({ name: 'Åse' });
  });

  test('GET arguments in the query, after its own', async () => {
    const hook = await webhookTool(api, 'find', undefined, { target: { method: 'GET', path: '/find?v=2' } });
    await call(api, 'find', { range: { min: 0 }, tags: ['a', 'b'], open: false, q: 'R&D #1+' });
    const { url, headers } = hook.requests[0]!;
    expect(url).toBe('/find?v=2&range=%7B%22min%22%3A0%7D&tags=a&tags=b&open=false&q=R%26D%20%231%2B');
    expect(() => new Webhook(api.webhookSecret).verify('', headers)).not.toThrow();
  });

  test('big integers, key order and U+0000, which also come back as they were', async () => {
    const exact = '{"b":7300000000000000123,"2":"\\u0000","a\\u0000":"\\\\u0000 \\ud800"}';
    const hook = await webhookTool(api, 'echo', (request) => ({ body: request.text }));
    const { body } = await api.send('POST', '/v1/calls', `{"tool":"echo","arguments":${exact}}`);
    expect(hook.requests[0]!.text).toBe(exact);
    const stored = await api.send('GET', `/v1/calls/${body.id}`);
    expect(stored.text).toContain(`"arguments":${exact}`);
    expect(stored.text).toContain(`"output":${exact}`);
  });

  test('defaults, and hidden inputs whatever was sent, but no null for an optional field', async () => {
    const hook = await webhookTool(api, 'order', undefined, {
      parameters: parameters({ size: text, coupon: text, account: text }, ['size', 'account']),
      inputs: { size: { default: 'M' }, account: { default: '{vars.account}', visible: false } },
    });
    await call(
      api,
      'order',
      { size: null, coupon: null, account: 'guess' },
      { variables: { account: 'a-1' } },
    );
    expect(hook.requests[0]!.body).toEqual({ size: 'M', account: 'a-1' });
    const unset = await call(api, 'order');
    expect(unset).toMatchObject({ status: 'failed', error: { code: 'missing_variable' }, attempts: [] });
  });

  test('secrets only where the tool names them, and none is stored or shown', async () => {
    const secret = 'pa"ss/wörd 91';
    await api.put('/v1/secrets/PIN', { value: secret });
    const hook = await webhookTool(api, 'echo', ({ url, body }) => ({ status: 400, body: { url, body } }), {
      parameters: parameters({ note: text, pin: text, who: text }),
      inputs: { pin: { default: '{vars.who}:{secrets.PIN}', visible: false } },
      target: { path: '/?key={secrets.PIN}' },
    });
    const made = await call(api, 'echo', { note: '{secrets.PIN}' }, { variables: { who: '{secrets.PIN}' } });
    expect(hook.requests[0]!.body).toEqual({ note: '{secrets.PIN}', pin: `{secrets.PIN}:${secret}` });
    expect(made.arguments.pin).toBe('{secrets.PIN}:[redacted]');
    expect(made.output).toEqual({ url: '/?key=[redacted]', body: made.arguments });
    const rows = await toolbus.sql('SELECT * FROM executor.calls WHERE id = $1', [made.id]);
    expect(JSON.stringify(rows) + toolbus.logs()).not.toMatch(/rd( |%20)91/);
  });
});

describe('replies', () => {
  test.each<[string, EndpointReply, unknown]>([
    ['204 with a JSON type', { status: 204, headers: { 'content-type': 'application/json' } }, null],
    ['plain text', { body: 'Queued' }, 'Queued'],
    [
      'text that claims to be JSON',
      { body: '{oops', headers: { 'content-type': 'application/json' } },
      '{oops',
    ],
  ])('%s succeeds', async (_, reply, output) => {
    await webhookTool(api, 'tool', reply);
    expect(await call(api, 'tool')).toMatchObject({ status: 'succeeded', output, attempts: [{ number: 1 }] });
  });

  test('one past the limit is cut, and left out where it has hidden paths', async () => {
    const body = { cost: 'EUR-3141', rest: 'word '.repeat(LIMITS.toolReplyBytes / 4) };
    const marker = '[cut: the reply is longer than 4194304 bytes]';
    await webhookTool(api, 'open', { body });
    await webhookTool(api, 'guarded', { body }, { outputs: { hidden: ['cost'] } });
    const { status, output } = await call(api, 'open');
    expect([status, output.slice(0, 8), output.slice(-marker.length)]).toEqual([
      'succeeded',
      '{"cost":',
      marker,
    ]);
    expect((await call(api, 'guarded')).output).toBe(marker);
  });

  test('one that breaks outputs.schema fails and is not sent again', async () => {
    const fields = { idempotent: true, outputs: { schema: parameters({ id: text }, ['id']) } };
    const hook = await webhookTool(api, 'tool', { body: { id: 7 } }, fields);
    expect(await call(api, 'tool')).toMatchObject({ status: 'failed', error: { code: 'invalid_output' } });
    expect(hook.requests).toHaveLength(1);
  });

  test('a 302 after a POST is read with GET, without credentials', async () => {
    const result = await endpoint({ body: { row: 1 } });
    const redirect = { status: 302, headers: { location: result.url } };
    const hook = await webhookTool(api, 'add', redirect, { target: { api_key: 'key-4417' } });
    expect((await call(api, 'add')).output).toEqual({ row: 1 });
    expect(hook.requests).toHaveLength(1);
    expect(result.requests.map(({ method, headers }) => [method, headers.authorization])).toEqual([
      ['GET', undefined],
    ]);
  });
});

describe('the retry table', () => {
  const failAfterRedirect = { status: 303, headers: { location: '/moved' } };

  test.each<[string, EndpointReply | 'hang', string, string]>([
    ['408', { status: 408 }, 'failed 3', 'failed 3'],
    ['429', { status: 429 }, 'failed 3', 'failed 3'],
    ['503 with Retry-After', { status: 503, headers: { 'retry-after': '0' } }, 'failed 3', 'failed 3'],
    ['404', { status: 404 }, 'failed 1', 'failed 1'],
    ['500', { status: 500 }, 'failed 3', 'failed 1'],
    ['503', { status: 503 }, 'failed 3', 'failed 1'],
    ['502', { status: 502 }, 'unknown 3', 'unknown 1'],
    ['504', { status: 504 }, 'unknown 3', 'unknown 1'],
    ['a lost connection', { drop: true }, 'unknown 3', 'unknown 1'],
    ['a time-out', 'hang', 'unknown 3', 'unknown 1'],
    ['429 after a redirect', failAfterRedirect, 'unknown 3', 'unknown 1'],
  ])('%s', async (_, reply, ...expected) => {
    const outcomes = await times(2, async (index) => {
      const answer = ({ path }: { path: string }) =>
        reply === 'hang' ? gate().wait() : path === '/moved' ? { status: 429 } : reply;
      const fields = { idempotent: index === 0, timeout_ms: reply === 'hang' ? 1500 : 30_000 };
      const hook = await webhookTool(api, `tool${index}`, answer, fields);
      const { id, status, attempts } = await call(api, `tool${index}`);
      const keys = hook.requests
        .filter(({ path }) => path === '/')
        .map(({ headers }) => headers['idempotency-key']);
      expect(keys).toEqual(attempts.map(() => id));
      return `${status} ${attempts.length}`;
    });
    expect(outcomes).toEqual(expected);
  });

  test('no connection', async () => {
    const target = { url: `http://127.0.0.1:${await freePort()}/` };
    await webhookTool(api, 'tool', undefined, { target });
    const { status, error, attempts } = await call(api, 'tool');
    expect([status, error.code, attempts.length]).toEqual(['failed', 'no_connection', 3]);
  });

  test('an unknown outcome outlives a later refusal, and GET is idempotent unless told', async () => {
    await webhookTool(api, 'tool', ({ index }) => ({ status: index ? 404 : 502 }), {
      target: { method: 'GET' },
    });
    const { status, attempts } = await call(api, 'tool');
    expect([status, ...attempts.map(({ outcome }: any) => outcome)]).toEqual([
      'unknown',
      'unknown',
      'failed',
    ]);
  });

  test('Retry-After is waited out', async () => {
    await webhookTool(api, 'tool', ({ index }) =>
      index ? {} : { status: 429, headers: { 'retry-after': '1' } },
    );
    const [first, second] = (await call(api, 'tool')).attempts;
    expect(Date.parse(second.started_at) - Date.parse(first.finished_at)).toBeGreaterThanOrEqual(1000);
  });

  test('a manual retry is one new call under the old key', async () => {
    const hook = await webhookTool(api, 'charge', ({ index }) => ({ drop: index === 0 }));
    const lost = await call(api, 'charge');
    const retries = await times(5, () => api.post(`/v1/calls/${lost.id}/retry`));
    expect(new Set(retries.map(({ id }) => id)).size).toBe(1);
    expect(retries[0]).toMatchObject({ status: 'succeeded', retry_of: lost.id });
    expect((await api.get(`/v1/calls/${lost.id}`)).retried_as).toBe(retries[0].id);
    expect(hook.requests.map(({ headers }) => headers['idempotency-key'])).toEqual([lost.id, lost.id]);
    expect((await api.send('POST', `/v1/calls/${retries[0].id}/retry`)).status).toBe(409);
  });
});

describe('standalone calls', () => {
  test('invalid arguments are refused by name, and nothing is stored', async () => {
    await webhookTool(api, 'tool', undefined, { parameters: parameters({ city: text }, ['city']) });
    const { status, body } = await api.send('POST', '/v1/calls', { tool: 'tool', arguments: { city: null } });
    expect([status, body.code, body.errors[0].field]).toEqual([422, 'invalid_arguments', 'arguments.city']);
    expect((await api.get('/v1/calls')).data).toEqual([]);
  });

  test('a mock and a dry run call nothing, and only a live call counts, once', async () => {
    const answer = ({ index }: { index: number }) => ({ status: index ? 200 : 429 });
    const hook = await webhookTool(api, 'tool', answer, { mock: { output: { n: 1 } } });
    expect(await call(api, 'tool', {}, { mode: 'mock' })).toMatchObject({
      status: 'succeeded',
      output: { n: 1 },
    });
    expect(await call(api, 'tool', { a: 1 }, { mode: 'dry_run' })).toMatchObject({ status: 'dry_run' });
    expect(hook.requests).toEqual([]);
    await call(api, 'tool');
    await until(
      'the outbox to empty',
      async () => !(await toolbus.sql('TABLE executor.usage_outbox')).length,
    );
    expect((await api.get('/v1/usage')).tool_calls).toBe(1);
  });

  test('the built-in tools report what the conversation is to do', async () => {
    const target = { type: 'builtin', name: 'transfer_call', config: { number: '{vars.desk}' } };
    await api.put('/v1/tools/to_desk', { target });
    const transfer = await call(api, 'to_desk', {}, { variables: { desk: '+15550100' } });
    expect([transfer.output, (await call(api, 'end_call')).output]).toEqual([
      { number: '+15550100' },
      { ended: true },
    ]);
  });

  test('copies of a request make one call, which a repeat still gets once the tool is gone', async () => {
    const hook = await webhookTool(api, 'tool');
    const send = (args = {}) =>
      api.send('POST', '/v1/calls', { tool: 'tool', arguments: args }, { 'idempotency-key': 'order-17' });
    const replies = await times(20, () => send());
    expect((await send({ other: 1 })).body.code).toBe('idempotency_mismatch');
    await api.delete('/v1/tools/tool');
    expect(new Set([...replies, await send()].map(({ body }) => `${body.id} ${body.status}`)).size).toBe(1);
    expect(hook.requests).toHaveLength(1);
  });

  test('they are listed newest first, by page and filter, to their tenant only', async () => {
    await webhookTool(api, 'good');
    await webhookTool(api, 'bad', { status: 400 });
    const [first, second, third] = [await call(api, 'good'), await call(api, 'bad'), await call(api, 'good')];
    const page = await api.get('/v1/calls?limit=2');
    expect(page.data).toEqual([third, second]);
    expect(await api.get(`/v1/calls?limit=1&cursor=${page.next_cursor}`)).toEqual({
      data: [first],
      next_cursor: null,
    });
    expect((await api.get('/v1/calls?status=failed')).data).toEqual([second]);
    expect((await api.get('/v1/calls?status=failed&tool=&cursor=')).data).toEqual([second]);
    expect((await api.get('/v1/calls?tool=good')).data).toEqual([third, first]);
    const other = await toolbus.tenant();
    expect((await other.get('/v1/calls')).data).toEqual([]);
    for (const action of ['retry', 'cancel', 'approve', 'reject']) {
      expect((await other.send('POST', `/v1/calls/${second.id}/${action}`)).status).toBe(404);
    }
  });
});

describe('cancelling', () => {
  test('a call that waits to be tried again is not', async () => {
    const hook = await webhookTool(api, 'tool', { status: 429, headers: { 'retry-after': '600' } });
    const { id } = await startCall(api, 'tool');
    await until('the first attempt', async () => (await api.get(`/v1/calls/${id}`)).attempts[0]?.outcome);
    expect((await api.post(`/v1/calls/${id}/cancel`)).status).toBe('cancelled');
    expect(hook.requests).toHaveLength(1);
  });

  test.each([
    [200, 'succeeded'],
    [429, 'failed'],
  ])('a sent attempt that gets %d ends the call as %s', async (status, outcome) => {
    const held = gate();
    const hook = await webhookTool(api, 'tool', () => held.wait().then(() => ({ status })));
    const started = await startCall(api, 'tool');
    await held.reached;
    expect((await api.post(`/v1/calls/${started.id}/cancel`)).status).toBe('running');
    held.open();
    expect([(await ended(api, started)).status, hook.requests.length]).toEqual([outcome, 1]);
  });
});

describe('approvals', () => {
  const decide = (id: string, action: string, key?: string) =>
    api.send('POST', `/v1/calls/${id}/${action}`, {}, key ? { 'idempotency-key': key } : {});

  test('only arguments that match the condition wait, and the first decision is final', async () => {
    const when = parameters({ amount: { minimum: 100 } }, ['amount']);
    const hook = await webhookTool(api, 'refund', undefined, { approval: { when } });
    expect((await call(api, 'refund', { amount: 5 })).status).toBe('succeeded');
    const large = await call(api, 'refund', { amount: 500 });
    expect([large.status, hook.requests.length]).toEqual(['awaiting_approval', 1]);
    const replies = [
      await decide(large.id, 'approve', 'yes'),
      await decide(large.id, 'approve', 'yes'),
      await decide(large.id, 'approve'),
      await decide(large.id, 'reject'),
    ];
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 409, 409]);
    expect([(await ended(api, large)).status, hook.requests.length]).toEqual(['succeeded', 2]);
  });

  test('of racing decisions one wins, and the call follows it', async () => {
    const hook = await webhookTool(api, 'refund', undefined, { approval: true });
    const approved = await times(10, async (round) => {
      const waiting = await call(api, 'refund');
      const actions = round % 2 ? ['approve', 'reject', 'approve'] : ['reject', 'approve', 'reject'];
      const replies = await Promise.all(actions.map((action) => decide(waiting.id, action)));
      const winners = actions.filter((_, index) => replies[index]!.status === 200);
      expect(winners).toEqual([(await ended(api, waiting)).status === 'succeeded' ? 'approve' : 'reject']);
      return winners[0] === 'approve';
    });
    expect(hook.requests).toHaveLength(approved.filter(Boolean).length);
  });

  test('a rejection carries its reason, and an expired approval rejects too', async () => {
    await webhookTool(api, 'refund', undefined, { approval: true });
    await webhookTool(api, 'brief', undefined, { approval: { timeout_ms: 50 } });
    const rejected = await api.post(`/v1/calls/${(await call(api, 'refund')).id}/reject`, {
      reason: 'Too much',
    });
    expect(rejected.error).toEqual({ code: 'rejected', message: 'The call was rejected: Too much' });
    const expired = await ended(api, await call(api, 'brief'));
    expect(expired).toMatchObject({ status: 'rejected', error: { code: 'approval_expired' } });
    expect((await decide(expired.id, 'approve')).status).toBe(409);
  });

  test("each attempt is a span in the caller's trace, without content, and the parent of the endpoint's", async () => {
    const answer = ({ index }: { index: number }) => ({ status: index ? 200 : 429 });
    const hook = await webhookTool(api, 'refund', answer, { approval: true });
    const { id, trace_id } = await call(api, 'refund', { memo: 'private-memo' });
    await decide(id, 'approve');
    const spans = () => collector.trace(trace_id).filter(({ name }) => name === 'execute_tool refund');
    await until('both spans', () => spans().length === 2);
    expect(spans().map(({ failed, attributes }) => [failed, attributes['gen_ai.tool.call.id']])).toEqual([
      [true, id],
      [false, id],
    ]);
    const parents = hook.requests.map(({ headers }) => headers.traceparent!.split('-').slice(1, 3));
    expect(parents).toEqual(spans().map(({ spanId }) => [trace_id, spanId]));
    expect(collector.text()).not.toContain('private-memo');
  });
});
