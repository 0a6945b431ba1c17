// Erasures that meet new work, a long backlog or a service that is away.
import { Client } from 'pg';
import { type Gate, gate, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { columnsWith, newMark, untilErased, userPath } from './erasure-marks';

const stage = useToolbus({ processes: true });

test('the erasure of a user who always has a call in flight ends, and covers all that came before it', async () => {
  const t = await stage();
  const mark = newMark();
  const held: Gate[] = [];
  await t.tool('slow', {}, async () => {
    const reply = gate();
    held.push(reply);
    await reply.wait();
    return {};
  });
  await t.agent({}, () => 'Hi.');
  const call = (fields = {}) =>
    t.api.post('/v1/calls', { user: 'ann', tool: 'slow', wait: false, ...fields });
  await t.turn({ user: 'ann', input: mark });
  await call({ variables: { mark } });
  await until('the first call', () => held.length);
  expect((await t.api.send('DELETE', userPath('ann'))).status).toBe(202);

  // Each call is answered only once the next has been sent or cancelled.
  await until('the erasure', async () => {
    // Spares the test the time that each step leaves for new work.
    await t.toolbus.sql('UPDATE registry.erasures SET cutoff = least(cutoff, now())');
    await t.api.send('POST', '/v1/turns', { agent: 'agent', user: 'ann', input: 'Hello', wait: false });
    const [sent, { id }] = [held.length, await call()];
    await until('the next call', async () => {
      const { status = 'erased' } = (await t.api.send('GET', `/v1/calls/${id}`)).body;
      return held.length > sent || !['queued', 'running'].includes(status);
    });
    for (const reply of held.slice(0, -1)) reply.open();
    return !(await t.api.get(userPath('ann'))).erasing;
  });
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);
  held.at(-1)!.open();
});

test.each(['billing', 'orchestrator'] as const)(
  "a user's own calls are cancelled while the erasure waits for %s",
  async (service) => {
    const t = await stage();
    const refund = await t.tool('refund', { approval: true });
    await t.agent({}, () => 'Hi.');
    const ask = (user: string) => t.api.post('/v1/calls', { user, tool: 'refund' });
    const [anns, bobs] = [await ask('ann'), await ask('bob')];
    await t.toolbus.kill(service);
    try {
      // Its usage stays in the orchestrator's outbox.
      if (service === 'billing') await t.turn({ user: 'ann' });
      expect((await t.api.send('DELETE', userPath('ann'))).status).toBe(202);
      const statusOf = async ({ id }: any) => (await t.api.get(`/v1/calls/${id}`)).status;
      await until('the cancellation', async () => (await statusOf(anns)) === 'cancelled');
      expect([await statusOf(bobs), refund.requests]).toEqual(['awaiting_approval', []]);
    } finally {
      await t.toolbus.start(service);
    }
    await untilErased(t, 'ann');
  },
);

test.each(['user', 'tenant'])("a %s's open work stops before their idle conversations go", async (owner) => {
  const t = await stage();
  const { toolbus, api } = t;
  const hold = gate();
  await t.tool('refund', { approval: true });
  await t.agent({ tools: ['refund'] }, ({ messages }) =>
    messages.at(-1).content === 'think' ? { text: 'Well', hold } : calling('refund'),
  );
  const open = () => api.post('/v1/conversations', { agent: 'agent', user: 'ann' });
  for (let round = 0; round < 5; round++) await Promise.all(Array.from({ length: 50 }, open));
  await t.turn({ user: 'ann' });
  await t.turn({ user: 'ann', input: 'think', wait: false });
  await hold.reached;
  await api.post('/v1/calls', { user: 'ann', tool: 'refund' });

  // The lock stops the erasure at the first contents that it deletes, as a very long backlog would delay it.
  const locker = new Client(toolbus.databaseUrl);
  await locker.connect();
  await locker.query('BEGIN; LOCK orchestrator.receipts IN SHARE MODE');
  try {
    await (owner === 'user' ? api.delete(userPath('ann')) : toolbus.operator.delete(`/v1/tenants/${api.id}`));
    const stillOpen = `
      SELECT FROM executor.calls WHERE tenant_id = $1 AND status = 'awaiting_approval'
      UNION ALL SELECT FROM orchestrator.generations WHERE tenant_id = $1 AND NOT stopped`;
    await until('the work to stop', async () => (await toolbus.sql(stillOpen, [api.id])).length === 0);
  } finally {
    await locker.end();
  }
  const left = 'SELECT FROM registry.erasures WHERE tenant_id = $1 AND NOT is_recheck';
  await until('the erasure', async () => (await toolbus.sql(left, [api.id])).length === 0);
});
