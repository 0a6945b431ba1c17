// What has changed between a run's end and its resumption must not give a second effect.
import { until } from '#testing';
import { calling } from '../agents/stage';
import { loop, LOSE, REFUSE, step, useResuming } from './resume-stage';

const stage = useResuming({ env: { TOOLBUS_RETENTION_DAYS: '7', TOOLBUS_SWEEP_MS: '150' } });
const CARD = step('card', { on_error: 'continue' });
const UNPAID = { when: { value: '{nodes.card}', matches: { const: null } } };
const CLERK = { id: 'clerk', agent: 'agent', prompt: 'Pay' };
const SHIP = step('ship', { needs: ['clerk'] });

describe('a fallback that had begun without an effect is dropped once the first choice succeeds', () => {
  test.each([
    ['wait', [{ id: 'pause', wait: { ms: 1 }, ...UNPAID }, step('bill', { needs: ['pause'] })], ['bill']],
    ['loop', [loop(UNPAID)], ['bill']],
    ['loop of no items', [loop(UNPAID), step('bill', { needs: ['each'] })], []],
  ])('behind a %s', async (_, fallback, list) => {
    const t = await stage();
    Object.assign(t.faults, { card: REFUSE, bill: REFUSE });
    const old = await t.run([CARD, ...fallback], { input: { list } });
    t.mend();
    const { status, nodes } = await t.resume(old);

    expect(t.sent()).toEqual(['card', 'bill', 'card']);
    expect([status, nodes[fallback[0]!.id].status]).toEqual(['succeeded', 'skipped']);
  });
});

test('a failure that a nested workflow has acted on stays, also after a resumption that never started that', async () => {
  const t = await stage();
  const target = { type: 'workflow', name: 'inner' };
  await t.api.put('/v1/workflows/inner', { nodes: [step('bill'), step('file', { needs: ['bill'] })] });
  await t.api.put('/v1/tools/inner', { target });
  Object.assign(t.faults, { card: REFUSE, file: REFUSE });
  const first = await t.run([CARD, { id: 'invoice', tool: 'inner', ...UNPAID }]);
  t.mend();
  await t.api.put('/v1/tools/inner', { target, approval: true });
  const second = await t.resume(first);
  await t.api.post(`/v1/calls/${second.nodes.invoice.call_id}/reject`, {});
  await t.finished(second);
  await t.api.put('/v1/tools/inner', { target });

  expect((await t.resume(second)).status).toBe('succeeded');
  expect(t.sent()).toEqual(['card', 'bill', 'file', 'file']);
});

describe('an agent', () => {
  async function withClerk() {
    const t = await stage();
    await t.agent({ tools: ['act'], max_steps: 1 }, () => calling('act', { what: 'pay' }));
    return t;
  }

  test.each(['directly', 'in a nested workflow'])(
    'whose call was retried by hand does not pay again, %s',
    async (where) => {
      const t = await withClerk();
      t.faults.pay = REFUSE;
      await t.api.put('/v1/workflows/inner', { nodes: [CLERK, SHIP] });
      await t.api.put('/v1/tools/inner', { target: { type: 'workflow', name: 'inner' } });
      const old = await t.run(where === 'directly' ? [CLERK, SHIP] : [{ id: 'order', tool: 'inner' }]);
      t.mend();
      await t.retry((await t.api.get('/v1/calls?tool=act')).data[0].id);

      const [, id] = /(\S+) \(nodes\.(?:order\.)?clerk\)/.exec(await t.refusal(old))!;
      await t.resolve(id, 'succeeded');
      expect((await t.resume(old)).status).toBe('succeeded');
      expect(t.sent()).toEqual(['pay', 'pay', 'ship']);
    },
  );

  test('whose call was retried by hand runs again once it is resolved as failed', async () => {
    const t = await withClerk();
    t.faults.pay = REFUSE;
    const old = await t.run([CLERK, SHIP]);
    t.mend();
    await t.retry((await t.api.get('/v1/calls?tool=act')).data[0].id);
    await t.resolve(old.nodes.clerk.call_id, 'failed');
    await t.resume(old);
    expect(t.sent()).toEqual(['pay', 'pay', 'pay']);
  });
});

test.each([
  ['an agent that had paid', CLERK, undefined],
  ['an unknown payment', step('clerk', { arguments: { what: 'pay' } }), LOSE],
])('the call of %s is resolved through a repeat once retention has wiped it', async (_, node, fault) => {
  const t = await stage();
  await t.agent({ tools: ['act'], max_steps: 1 }, () => calling('act', { what: 'pay' }));
  t.faults.pay = fault;
  const first = await t.run([node, SHIP]);
  t.mend();
  const { call_id } = first.nodes.clerk;
  await t.toolbus.sql(`UPDATE executor.calls SET finished_at = now() - interval '8 days' WHERE id = $1`, [
    call_id,
  ]);
  await until('the wipe', async () => (await t.api.send('GET', `/v1/calls/${call_id}`)).status === 404);

  const second = await t.resume(first);
  expect(t.sent()).toEqual(['pay']);
  expect(second.calls).toMatchObject([{ repeat_of: call_id, error: { code: 'call_erased' } }]);
  expect(await t.refusal(second)).toContain(`${second.calls[0].id} (nodes.clerk)`);
  await t.resolve(second.calls[0].id, 'succeeded');
  expect((await t.resume(second)).status).toBe('succeeded');
  expect(t.sent()).toEqual(['pay', 'ship']);
});

test('what is hidden in a kept list or a reused item reaches tools and no prompt, also once the old run is deleted', async () => {
  const t = await stage({ outputs: { hidden: ['pin'] } });
  const model = await t.agent({}, () => 'Noted.');
  t.faults['pin-of-b'] = REFUSE;
  const first = await t.run(
    [
      loop(),
      step('use', { for_each: '{nodes.each}', arguments: { what: '{item.pin}' }, concurrency: 1 }),
      { id: 'note', model: 'fake', for_each: '{nodes.use}', prompt: '{item} {nodes.each}' },
    ],
    { input: { list: ['a', 'b'] } },
  );
  const second = await t.resume(first);
  await t.api.delete(`/v1/conversations/${first.conversation_id}`);
  t.mend();

  expect((await t.resume(second)).status).toBe('succeeded');
  expect(t.sent().slice(2)).toEqual(['pin-of-a', 'pin-of-b', 'pin-of-b', 'pin-of-b']);
  const prompt = '{"did":"[hidden]"} [{"did":"a"},{"did":"b"}]';
  expect(model.requests.map(({ messages }: any) => messages.at(-1).content)).toEqual([prompt, prompt]);
  const rows = () =>
    t.toolbus.sql('SELECT FROM orchestrator.loop_items WHERE conversation_id = $1', [first.conversation_id]);
  await until("the old run's items to go", async () => (await rows()).length === 0);
});

test('a wait that a failure had cut short keeps its time', async () => {
  const t = await stage();
  t.faults.pay = REFUSE;
  const old = await t.run([{ id: 'day', wait: { ms: 86_400_000 } }, step('pay')]);
  t.mend();
  expect(await t.resume(old)).toMatchObject({ status: 'running', wait_until: old.nodes.day.wait_until });
});
