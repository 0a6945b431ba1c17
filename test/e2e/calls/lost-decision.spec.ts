import { fakeModel, startToolbus, type TestToolbus, until } from '#testing';

let toolbus: TestToolbus;
let model;

beforeAll(async () => {
  // No conversation is swept within the test.
  toolbus = await startToolbus({ env: { TOOLBUS_SWEEP_MS: '60000' } });
  model = await fakeModel(({ messages }) =>
    messages.at(-1).role === 'tool' ? 'Nobody approved.' : { calls: [{ name: 'pay' }] },
  );
});
afterAll(() => Promise.all([toolbus?.stop(), model?.stop()]));

test('a turn goes on without a sweep when its wait for approval ends during an outage of NATS', async () => {
  const api = await toolbus.tenant();
  await api.put('/v1/models/fake', model.definition);
  await api.put('/v1/tools/pay', { mode: 'mock', mock: { output: {} }, approval: true });
  await api.put('/v1/agents/agent', { model: 'fake', tools: ['pay'] });
  const { id, status } = await api.post('/v1/turns', { agent: 'agent', input: 'Pay.' });
  expect(status).toBe('waiting');

  await toolbus.nats.kill();
  await toolbus.sql('UPDATE executor.calls SET due_at = now()');
  await until('the call update to be lost', () => toolbus.logs().includes('Could not publish a call update'));
  await toolbus.nats.restart({ wipe: true });

  const turn = await until('the turn to end', async () => {
    const { body } = await api.send('GET', `/v1/turns/${id}`);
    return body.status === 'completed' && body;
  });
  expect(turn).toMatchObject({
    output: 'Nobody approved.',
    calls: [{ error: { code: 'approval_expired' } }],
  });
});
