import { gate, until } from '#testing';
import { CpuBudget } from '../../../libs/schema/src/checking/time-limits';
import { object, useToolbus } from '../agents/stage';

const stage = useToolbus({ env: { TOOLBUS_TENANT_WAITS: '2' } });

test('a tenant with too many open streams and waits starts nothing more that waits, and nobody else notices', async () => {
  const [t, other] = [await stage(), await stage()];
  const slow = gate();
  const endpoint = await t.tool('slow', {}, () => slow.wait().then(() => ({ body: 'Done' })));
  const broken = await t.tool('broken', {}, { status: 400 });
  await t.agent({}, () => 'Hello.');
  await other.tool('quick');
  const failed = await t.api.post('/v1/calls', { tool: 'broken' });
  const { id } = await t.api.post('/v1/conversations', { agent: 'agent' });
  const stream = await t.api.events('GET', `/v1/conversations/${id}/events`);
  const blocked = t.api.post('/v1/calls', { tool: 'slow' });
  await slow.reached;

  const refused = await Promise.all([
    t.api.send('POST', '/v1/calls', { tool: 'slow' }),
    t.api.send('POST', '/v1/turns', { conversation_id: id, input: 'Hi' }),
    t.api.send('POST', '/v1/turns', { conversation_id: id, input: 'Hi', stream: true }),
    t.api.send('GET', `/v1/conversations/${id}/events`),
  ]);
  expect(refused.map(({ status, headers }) => `${status} ${headers['retry-after']}`)).toEqual(
    Array(4).fill('429 1'),
  );
  expect([endpoint.requests.length, await t.turnsOf({ conversation_id: id })]).toEqual([1, []]);

  expect((await other.api.post('/v1/calls', { tool: 'quick' })).status).toBe('succeeded');
  expect((await t.api.send('POST', `/v1/calls/${failed.id}/retry`)).status).toBe(202);
  await until('the retry', () => broken.requests.length === 2);
  const worker = await t.api.events('GET', '/v1/worker/calls?tools=job');
  await worker.next('ready');
  worker.close();

  stream.close();
  await until(
    'a free slot',
    async () => (await t.api.send('POST', '/v1/calls', { tool: 'broken' })).status === 200,
  );
  slow.open();
  expect((await blocked).output).toBe('Done');
});

test("runaway checks in a step soon get little time, and another tenant's still pass", async () => {
  const [t, other] = [await stage(), await stage()];
  const parameters = object({ code: { type: 'string', pattern: '^(?!b)(a+)+$' } });
  const endpoint = await t.tool('check', { parameters });
  await other.tool('check', { parameters });
  const calls = Array(16).fill({ name: 'check', arguments: { code: `${'a'.repeat(60)}!` } });
  await t.agent({ tools: ['check'], max_repeats: 16 }, [{ calls }, 'None fit.']);

  const grant = jest.spyOn(CpuBudget.prototype, 'grant');
  const turn = await t.turn();

  const granted = grant.mock.results.map(({ value }) => value);
  grant.mockRestore();
  expect(granted.length).toBeGreaterThanOrEqual(16);
  // A slow machine lets the budget fill between checks, and the schema is then forgiven.
  expect(granted.filter((ms) => ms > 20).length).toBeLessThan(8);
  expect(turn.calls.map((call: any) => call.error.code)).toEqual(Array(16).fill('invalid_arguments'));
  expect([turn.output, endpoint.requests]).toEqual(['None fit.', []]);
  const call = await other.api.post('/v1/calls', { tool: 'check', arguments: { code: 'aaa' } });
  expect(call.status).toBe('succeeded');
});
