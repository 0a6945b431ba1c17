import { useToolbus } from '../agents/stage';
import { call, ended, withKey } from '../calls/call-fixtures';
import { callsThenReports, ORDER, REFUND } from './refunds';

const stage = useToolbus();
const refundFor = (api, user?: string) => call(api, 'refund', ORDER, { user });

test.each([
  ['the default key', true],
  ['a key for each user', { ...REFUND.once, per: 'user' }],
  ['a key that names the user', { key: '{system.user} {input.order_id}' }],
])('with %s, each user has one effect', async (_, once) => {
  const t = await stage();
  const shop = await t.tool('refund', { ...REFUND, once }, ({ index }) => ({ body: { index } }));
  const outputs: unknown[] = [];
  for (const user of ['ann', 'bob', 'ann', 'bob']) outputs.push((await refundFor(t.api, user)).output.index);
  expect(outputs).toEqual([0, 1, 0, 1]);
  expect(shop.requests).toHaveLength(2);
});

test('a key for each user needs a user', async () => {
  const t = await stage();
  const shop = await t.tool('refund', { once: { per: 'user' } });
  expect(await refundFor(t.api)).toMatchObject({ status: 'failed', error: { code: 'missing_user' } });
  expect(shop.requests).toEqual([]);
});

describe('a repeat for another user', () => {
  test('succeeds with no output, for a client and for a model', async () => {
    const t = await stage();
    const result = { type: 'template', template: 'Paid to {iban}' };
    const shop = await t.tool('refund', { ...REFUND, result }, { body: { iban: 'NO93-ANN' } });
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    const first = await refundFor(t.api, 'ann');

    for (const user of ['bob', undefined]) {
      const repeat = await refundFor(t.api, user);
      expect(repeat).toMatchObject({ status: 'succeeded', output: null, repeat_of: first.id });
      expect(repeat.text).toBeUndefined();
    }
    expect((await t.turn({ user: 'bob' })).output).toMatch(/done before.*\nIts result is not available/);
    expect((await refundFor(t.api, 'ann')).text).toBe('Paid to NO93-ANN');
    expect(shop.requests).toHaveLength(1);
  });

  test('shows only that the first call waits and how it ended, and its retry is its own', async () => {
    const t = await stage();
    const shop = await t.tool('refund', { ...REFUND, approval: true }, ({ index }) =>
      index === 0 ? { status: 400, body: 'ann has no account' } : { body: { paid: true } },
    );
    const bob = await withKey(t, { user: 'bob' });
    const first = await refundFor(t.api, 'ann');
    const repeat = await refundFor(bob);
    expect(repeat.pending_approvals).toMatchObject([{ id: first.id, status: 'awaiting_approval' }]);
    expect(JSON.stringify(repeat.pending_approvals)).not.toMatch(new RegExp(`ann|A-1042|${first.trace_id}`));

    await t.api.post(`/v1/calls/${first.id}/approve`);
    const failed = await ended(bob, repeat);
    expect(failed).toMatchObject({ status: 'failed', output: null, error: { code: 'http_error' } });
    expect(JSON.stringify(failed)).not.toContain('ann');
    expect((await bob.send('POST', `/v1/calls/${repeat.id}/resolve`, { outcome: 'succeeded' })).status).toBe(
      403,
    );

    const retry = await bob.post(`/v1/calls/${repeat.id}/retry`);
    expect(retry).toMatchObject({ user: 'bob', retry_of: repeat.id, status: 'awaiting_approval' });
    await bob.post(`/v1/calls/${retry.id}/approve`);
    expect((await ended(bob, retry)).output).toEqual({ paid: true });
    expect((await t.api.post(`/v1/calls/${first.id}/retry`)).repeat_of).toBe(retry.id);
    expect(shop.requests).toHaveLength(2);
  });

  test('cannot get past an unknown first call by a retry', async () => {
    const t = await stage();
    const shop = await t.tool('refund', REFUND, { drop: true });
    const first = await refundFor(t.api, 'ann');
    const repeat = await refundFor(t.api, 'bob');
    const retry = await t.api.post(`/v1/calls/${repeat.id}/retry`);
    expect(retry).toMatchObject({ user: 'bob', status: 'unknown', repeat_of: first.id });
    expect(shop.requests).toHaveLength(1);
  });
});
