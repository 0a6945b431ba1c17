// Erasures that meet new work, a long backlog or a service that is away.
import { Client } from 'pg';
import { gate, until } from '#testing';
import { calling, useToolbus } from '../agents/stage';
import { userPath } from './erasure-marks';

const stage = useToolbus({ processes: true });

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
