import { gate, until } from '#testing';
import { calling } from '../agents/stage';
import { columnsWith, newMark, untilErased, userPath } from '../users/erasure-marks';
import { loop, LOSE, REFUSE, step, useResuming } from './resume-stage';

const stage = useResuming();
const PAY_AND_SHIP = [step('pay'), step('ship', { arguments: { what: 'ship', paid: '{nodes.pay.did}' } })];

describe('a failed run', () => {
  test('goes on from its failed node, on its own version, and is counted once', async () => {
    const t = await stage({ outputs: { variables: { last: 'did' } } });
    t.faults.ship = REFUSE;
    const told = {
      what: 'ship',
      paid: '{nodes.pay.did}',
      seen: '{input.n} {vars.shop} {vars.last} {system.user}',
    };
    const fields = { input: { n: 7 }, variables: { shop: 'north' }, user: 'ann' };
    const first = await t.run([step('pay'), step('ship', { arguments: told })], fields);
    await t.api.put('/v1/workflows/flow', { nodes: [step('other')] });

    const second = await t.resume(first);
    expect(second).toMatchObject({ status: 'failed', resume_of: first.id });
    t.mend();
    const third = await t.resume(second);

    expect(third).toMatchObject({ status: 'succeeded', workflow_version: 1, user: 'ann', input: { n: 7 } });
    expect(third.nodes.pay).toEqual({ ...first.nodes.pay, reused: true });
    expect(t.sent()).toEqual(['pay', 'ship', 'ship', 'ship']);
    const ships = t.endpoint.requests.slice(1);
    expect(ships[2].body).toEqual({ what: 'ship', paid: 'pay', seen: '7 north pay ann' });
    expect(new Set(ships.map(({ headers }) => headers['idempotency-key'])).size).toBe(1);
    expect(await t.resume(first)).toMatchObject({ id: second.id, resumed_as: third.id });
    const listed = (await t.api.get('/v1/workflow-runs')).data;
    expect(listed.map(({ resumed_as }: any) => resumed_as)).toEqual([undefined, third.id, second.id]);
    expect((await t.usage(({ tool_calls }) => tool_calls >= 4)).tool_calls).toBe(4);
  });

  test('cannot have its old call retried once that is made again', async () => {
    const t = await stage();
    t.faults.ship = REFUSE;
    const old = await t.run(PAY_AND_SHIP);
    t.mend();
    const { call_id } = (await t.resume(old)).nodes.ship;
    const path = `/v1/calls/${old.nodes.ship.call_id}`;

    expect(await t.api.send('POST', `${path}/retry`, {})).toMatchObject({
      status: 409,
      body: { detail: expect.stringContaining(call_id) },
    });
    expect((await t.api.get(path)).retried_as).toBe(call_id);
    expect(await t.needingAttention()).toEqual([]);
  });

  test('uses the result of a retry by hand, and keeps the hidden parts from models', async () => {
    const t = await stage({ outputs: { hidden: ['pin'] } });
    const model = await t.agent({}, () => 'Noted.');
    t.faults.ship = REFUSE;
    const old = await t.run([
      ...PAY_AND_SHIP,
      { id: 'note', model: 'fake', prompt: '{nodes.pay} {nodes.ship}' },
      step('last', { needs: ['note'], arguments: { what: '{nodes.pay.pin} {nodes.ship.pin}' } }),
    ]);
    const failedAgain = await t.retry(old.nodes.ship.call_id);
    const reply = gate();
    t.faults.ship = () => reply.wait().then(() => ({ body: { did: 'by hand', pin: 'pin-by-hand' } }));
    const retry = await t.retry(failedAgain.id, { wait: false });
    expect(await t.refusal(old)).toContain(retry.id);
    reply.open();
    await until('the retry', async () => (await t.api.get(`/v1/calls/${retry.id}`)).finished_at);

    const run = await t.resume(old);
    expect(run.nodes.ship).toMatchObject({ status: 'succeeded', reused: true, output: { did: 'by hand' } });
    expect(t.sent()).toEqual(['pay', 'ship', 'ship', 'ship', 'pin-of-pay pin-by-hand']);
    expect(model.requests[0].messages.at(-1).content).toBe('{"did":"pay"} {"did":"by hand"}');
  });

  test('asks again for an approval that was refused', async () => {
    const t = await stage({ approval: true });
    const old = await t.run([step('pay')]);
    await t.api.post(`/v1/calls/${old.nodes.pay.call_id}/reject`, {});
    await t.finished(old);
    expect((await t.resume(old)).status).toBe('awaiting_approval');
    expect(t.sent()).toEqual([]);
  });

  test('keeps a failure that a later node has acted on, and a wait that has passed', async () => {
    const t = await stage();
    Object.assign(t.faults, { card: REFUSE, log: REFUSE, ship: REFUSE });
    const old = await t.run([
      step('card', { on_error: 'continue' }),
      step('invoice', { when: { value: '{nodes.card}', matches: { const: null } } }),
      step('log', { on_error: 'continue', needs: ['invoice'] }),
      step('tell', { when: { value: '{nodes.log.did}', matches: { const: 'log' } } }),
      { id: 'pause', wait: { ms: 1 }, needs: ['log'] },
      step('ship', { needs: ['pause'] }),
    ]);
    t.mend();
    const { status, nodes } = await t.resume(old);

    expect([status, nodes.card.status, nodes.card.reused]).toEqual(['succeeded', 'failed', true]);
    expect(nodes.pause).toEqual(old.nodes.pause);
    expect(t.sent().slice(4).sort()).toEqual(['log', 'ship', 'tell']);
  });

  test('leaves a new run that stands alone, with the files, until its user is erased', async () => {
    const t = await stage();
    const user = newMark();
    const file = await t.api.post(`/v1/files?name=a.txt&user=${user}`, 'text', {
      'content-type': 'text/plain',
    });
    t.faults.ship = REFUSE;
    const first = await t.run(PAY_AND_SHIP, { user, input: { scan: file.id, note: user } });
    const second = await t.resume(first);
    await t.api.delete(`/v1/conversations/${first.conversation_id}`);
    t.mend();

    expect((await t.resume(second)).status).toBe('succeeded');
    expect(t.sent()).toEqual(['pay', 'ship', 'ship', 'ship']);
    expect((await t.api.send('GET', `/v1/files/${file.id}`)).status).toBe(200);
    await t.api.delete(userPath(user));
    await untilErased(t, user);
    expect(await columnsWith(t.toolbus, user)).toEqual([]);
  });
});

describe('an unknown run', () => {
  test.each([
    ['succeeded', ['pay', 'ship'], null],
    ['failed', ['pay', 'pay', 'ship'], { did: 'pay', pin: 'pin-of-pay' }],
  ])('goes on once its call is resolved as %s', async (outcome, sent, output) => {
    const t = await stage({ once: true });
    t.faults.pay = LOSE;
    const old = await t.run(PAY_AND_SHIP);
    const { call_id } = old.nodes.pay;
    expect(await t.refusal(old)).toContain(`${call_id} (nodes.pay)`);
    t.mend();
    await t.resolve(call_id, outcome);

    expect(await t.resume(old)).toMatchObject({
      status: 'succeeded',
      nodes: { pay: { status: 'succeeded', output } },
    });
    expect(t.sent()).toEqual(sent);
  });

  test('stays in doubt when a retry fails', async () => {
    const t = await stage();
    t.faults.pay = LOSE;
    const old = await t.run(PAY_AND_SHIP);
    t.faults.pay = REFUSE;
    const retry = await t.retry(old.nodes.pay.call_id);
    expect(await t.refusal(old)).toContain(old.nodes.pay.call_id);
    await t.resolve(retry.id, 'failed');
    t.mend();
    expect((await t.resume(old)).calls[0]).toMatchObject({ status: 'succeeded', retry_of: retry.id });
  });
});

describe('a loop', () => {
  test('sends only the items that have not succeeded', async () => {
    const t = await stage();
    Object.assign(t.faults, { b: LOSE, c: REFUSE, d: LOSE, last: REFUSE });
    const nodes = [loop({ on_error: 'continue' }), step('last', { needs: ['each'] })];
    const old = await t.run(nodes, { input: { list: ['a', 'b', 'c', 'd'] } });
    const items = (await t.api.get(`/v1/workflow-runs/${old.id}/nodes/each/items`)).data;
    expect(await t.refusal(old)).toMatch(/nodes\.each\[1\].*nodes\.each\[3\]/);
    await t.resolve(items[1].call_id, 'succeeded');
    await t.resolve(items[3].call_id, 'failed');
    t.mend();

    const { each } = (await t.resume(old)).nodes;
    expect(each.output.map((output: any) => output?.did)).toEqual(['a', undefined, 'c', 'd']);
    expect(each.items).toMatchObject({ total: 4, succeeded: 4 });
    expect(t.sent().slice(5).sort()).toEqual(['c', 'd', 'last']);
  });

  test('takes the result of a retry by hand that overtakes it', async () => {
    const t = await stage();
    Object.assign(t.faults, { a: REFUSE, b: REFUSE, last: REFUSE });
    const nodes = [loop({ on_error: 'continue', concurrency: 1 }), step('last', { needs: ['each'] })];
    const old = await t.run(nodes, { input: { list: ['a', 'b'] } });
    t.mend();
    const reply = gate();
    t.faults.a = () => reply.wait().then(() => ({}));
    const run = await t.api.post(`/v1/workflow-runs/${old.id}/resume`, { wait: false });
    await reply.reached;
    await t.retry(old.calls[1].id);
    reply.open();

    expect((await t.finished(run)).workflow.nodes.each.output[1].did).toBe('b');
    expect(t.sent().slice(3)).toEqual(['a', 'b', 'last']);
  });
});

describe('nested work', () => {
  async function withInnerWorkflow() {
    const t = await stage();
    await t.api.put('/v1/workflows/inner', { nodes: PAY_AND_SHIP });
    await t.api.put('/v1/tools/inner', { target: { type: 'workflow', name: 'inner' }, once: true });
    return { ...t, start: () => t.run([{ id: 'order', tool: 'inner' }]) };
  }

  test('a workflow is resumed in turn, however often, and does not pay again', async () => {
    const t = await withInnerWorkflow();
    t.faults.ship = REFUSE;
    const second = await t.resume(await t.start());
    expect(second.calls).toMatchObject([{ status: 'failed', took_effect: true }]);
    t.mend();

    expect(await t.resume(second)).toMatchObject({ status: 'succeeded', output: { did: 'ship' } });
    expect(t.sent()).toEqual(['pay', 'ship', 'ship', 'ship']);
    expect(await t.needingAttention()).toEqual([]);
  });

  test('an unknown call inside it is named, and resolving that is enough', async () => {
    const t = await withInnerWorkflow();
    t.faults.pay = LOSE;
    const old = await t.start();
    const [, id] = /(\S+) \(nodes\.order\.pay\)/.exec(await t.refusal(old))!;
    await t.resolve(id, 'succeeded');
    expect((await t.resume(old)).status).toBe('succeeded');
    expect(t.sent()).toEqual(['pay', 'ship']);
  });

  test('a workflow whose run was deleted after its payment does not start afresh unasked', async () => {
    const t = await withInnerWorkflow();
    t.faults.ship = REFUSE;
    const old = await t.start();
    const inner = (await t.api.get('/v1/calls?tool=act')).data[0];
    expect(await t.refusal({ id: inner.turn_id })).toContain(`the work of the call ${old.calls[0].id}`);
    await t.api.delete(`/v1/conversations/${inner.conversation_id}`);
    t.mend();

    expect(await t.refusal(old)).toContain(old.calls[0].id);
    await t.resolve(old.calls[0].id, 'failed');
    expect((await t.resume(old)).status).toBe('succeeded');
  });

  test('an agent that failed after an effect must be resolved', async () => {
    const t = await stage();
    await t.agent({ tools: ['act'], max_steps: 1 }, () => calling('act', { what: 'pay' }));
    const old = await t.run([
      { id: 'clerk', agent: 'agent', prompt: 'Pay' },
      step('ship', { needs: ['clerk'] }),
    ]);
    expect(await t.refusal(old)).toContain(old.nodes.clerk.call_id);
    await t.resolve(old.nodes.clerk.call_id, 'succeeded');
    expect((await t.resume(old)).status).toBe('succeeded');
    expect(t.sent()).toEqual(['pay', 'ship']);
  });
});

test('a run that cannot be resumed is refused with the cause', async () => {
  const t = await stage();
  expect(await t.refusal(await t.run([step('pay')]))).toContain('this one is succeeded');
  t.faults.pay = REFUSE;
  expect(await t.refusal(await t.api.post('/v1/workflows/flow/nodes/pay/test', {}))).toContain(
    'test of one node',
  );
  await t.api.put('/v1/agents/agent', { workflow: 'flow' });
  expect(await t.refusal(await t.turn())).toContain("an agent's turn");
  await t.api.delete('/v1/agents/agent');

  const [resumed, old] = [await t.run([step('pay')]), await t.run([step('pay')])];
  await t.api.delete(`/v1/conversations/${(await t.resume(resumed)).conversation_id}`);
  expect(await t.refusal(resumed)).toContain('the new run has since been deleted');
  await t.api.delete('/v1/workflows/flow');
  await t.api.put('/v1/workflows/flow', { nodes: [step('other')] });
  expect(await t.refusal(old)).toContain('"flow" has been deleted');
});

test("a key with a fixed user resumes only that user's runs", async () => {
  const t = await stage();
  t.faults.pay = REFUSE;
  const { api_key } = await t.api.post('/v1/keys', { scopes: ['run'], user: 'ann' });
  const statusFor = async (user: string) => {
    const { id } = await t.run([step('pay')], { user });
    return (await t.toolbus.client(api_key).send('POST', `/v1/workflow-runs/${id}/resume`, {})).status;
  };
  expect([await statusFor('ann'), await statusFor('bob')]).toEqual([200, 404]);
});
