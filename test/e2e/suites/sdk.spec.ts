import { Readable } from 'node:stream';
import { connect, etagOf } from '#sdk';
import { gate, until } from '#testing';
import { calling, object, string, useToolbus } from '../agents/stage';

// With so rare a poll, only the broadcast can end a wait within a test's time.
const stage = useToolbus({ env: { TOOLBUS_SWEEP_MS: '60000' } });
const all = (items: AsyncIterable<any>) => Readable.from(items).toArray();

async function client() {
  const staged = await stage();
  return { ...staged, bus: await connect({ url: staged.toolbus.url, apiKey: staged.api.apiKey }) };
}

test('a conversation becomes a case, which stops one draft and lets another be published', async () => {
  const { bus, tool, agent } = await client();
  const shop = await tool('refund', { parameters: object({ order: string }) });
  await agent({ prompt: 'Help', tools: ['refund'] }, ({ messages }) => {
    if (messages[0].content.includes('Refuse')) return 'No.';
    return messages.at(-1).role === 'tool' ? 'Done.' : calling('refund', { order: 'A-1' });
  });
  const seq = await bus.open({ agent: 'agent' });
  await seq.gen({ input: 'Refund A-1' }).text();
  await bus.suites.save('smoke', { agent: 'agent', cases: [] });
  const suite = await bus.suites.addCase('smoke', seq.id, { name: 'Refunds' });
  expect(suite).toMatchObject({ version: 2, cases: [{ name: 'Refunds' }] });

  const serving = await bus.agents.get('agent');
  const bad = await bus.agents.save('agent', { ...serving, prompt: 'Refuse' }, { draft: true });
  expect(await all(bus.agents.list({ include_drafts: true }))).toMatchObject([{ version: 2, draft: true }]);
  const trial = await bus.open({ agent: 'agent', agent_version: bad.version });
  expect(await trial.gen({ input: 'Refund A-1' }).text()).toBe('No.');
  expect(await bus.suiteRuns.create('smoke', { agent_version: 2 })).toMatchObject({
    status: 'failed',
    failed: 1,
  });
  await expect(bus.agents.publish('agent', 2, { suite: 'smoke' })).rejects.toMatchObject({
    code: 'conflict',
  });

  const { version } = await bus.agents.save('agent', { ...bad, prompt: 'Help kindly' }, { draft: true });
  const run = await bus.suiteRuns.create('smoke', { agent_version: version, repeats: 2 });
  expect(run.cases).toMatchObject([{ status: 'passed', pass_rate: 1 }]);
  await bus.agents.publish('agent', version, { suite: 'smoke', ifMatch: etagOf(serving) });
  expect((await bus.agents.get('agent')).prompt).toBe('Help kindly');
  expect(await all(bus.suiteRuns.list({ suite: 'smoke', agent_version: version }))).toMatchObject([
    { id: run.id },
  ]);

  expect(await all(bus.calls.list({ agent: 'agent' }))).toHaveLength(1);
  expect(await all(bus.calls.list({ agent: 'agent', include_tests: true }))).toHaveLength(3);
  expect(shop.requests).toHaveLength(1);
});

test('a run is left to go on, followed and cancelled, and a signal ends only the waiting', async () => {
  const { bus, agent } = await client();
  const held = gate();
  await agent({}, () => held.wait().then(() => 'Hi'));
  const definition = { agent: 'agent', cases: [{ name: 'Slow', turns: [{ input: 'Hi' }] }] };
  const { id, status } = await bus.suiteRuns.create('unsaved', { definition, wait: false });
  const leaving = new AbortController();
  const leaves = bus.suiteRuns.wait(id, { signal: leaving.signal, onProgress: () => leaving.abort() });
  await expect(leaves).rejects.toMatchObject({ name: 'AbortError' });
  expect([status, (await bus.suiteRuns.get(id)).status]).toEqual(['running', 'running']);

  const waiting = bus.suiteRuns.wait(id);
  await bus.suiteRuns.cancel(id);
  expect((await waiting).status).toBe('cancelled');
  held.open();
});

test('insights lead to their calls and turns', async () => {
  const { bus, tool, agent, turn } = await client();
  await tool('refund', { parameters: object({ order: string }) });
  await agent({ tools: ['refund'] }, [calling('refund', { order: 1 }), 'Sorry.']);
  const { id, created_at } = await turn();
  const from = new Date(Date.parse(created_at) - 1000);
  const [group] = await until('the figures', async () => {
    const { data } = await bus.insights.get({ group_by: 'agent', from });
    return data[0]?.turns?.count === 1 && data[0].calls.count === 1 && data;
  });
  const [{ parameter }] = group.refused_parameters;
  const [error_code] = Object.keys(group.calls.error_codes);
  expect(await all(bus.calls.list({ error_code, refused_parameter: parameter, from }))).toMatchObject([
    { turn_id: id },
  ]);
  expect(await all(bus.turns.list({ agent: 'agent', status: 'completed', from }))).toEqual([
    await bus.turns.get(id),
  ]);
  expect(await all(bus.turns.list({ to: from }))).toEqual([]);
});

describe('workflows and schedules', () => {
  test("lists a loop's items, resumes its run, and retries on a tool's newest version", async () => {
    const { bus, tool } = await client();
    let isMended = false;
    const answer = ({ body }: any) => (body.to === 'bob' && !isMended ? { status: 400 } : { body: body.to });
    const remind = await tool('remind', { parameters: object({ to: string }) }, answer);
    const loop = {
      id: 'each',
      tool: 'remind',
      for_each: '{input.names}',
      concurrency: 1,
      arguments: { to: '{item}' },
    };
    for (const name of ['flow', 'other']) await bus.workflows.save(name, { nodes: [loop] });
    await bus.runs.create('other', { names: [] });
    const failed = await bus.runs.create('flow', { names: ['ann', 'bob'] });
    const call = await bus.calls.create('remind', { to: 'bob' });
    expect(await all(bus.runs.items(failed.id, 'each', { status: 'failed' }))).toMatchObject([
      { index: 1, item: 'bob' },
    ]);

    isMended = true;
    const resumed = await bus.runs.resume(failed.id);
    expect(resumed).toMatchObject({ status: 'succeeded', resume_of: failed.id });
    expect(remind.requests.map(({ body }) => body.to)).toEqual(['ann', 'bob', 'bob', 'bob']);
    expect((await all(bus.runs.list({ workflow: 'flow' }))).map(({ id }) => id)).toEqual([
      resumed.id,
      failed.id,
    ]);
    await bus.tools.save('remind', { mode: 'mock', mock: { output: 'Newer' } });
    expect((await bus.calls.retry(call.id, { newest_version: true })).output).toBe('Newer');
  });

  test('follows a run that waits for a day until it is cancelled', async () => {
    const { bus } = await client();
    await bus.workflows.save('flow', { nodes: [{ id: 'a', wait: { ms: 86_400_000 } }] });
    const { id, status } = await bus.runs.create('flow');
    expect(status).toBe('running');
    const asleep = gate();
    const waiting = bus.runs.wait(id, { onProgress: (run) => run.wait_until && asleep.open() });
    await asleep.wait();
    await bus.runs.cancel(id);
    expect((await waiting).status).toBe('cancelled');
  });

  test('previews, saves, pauses and deletes a schedule', async () => {
    const { bus, tool } = await client();
    await tool('tick');
    const after = new Date('2031-03-04T12:00:00Z');
    const { next_times } = await bus.schedules.preview('0 2 * * *', { time_zone: 'Europe/Oslo', after });
    expect(new Date(next_times[0])).toEqual(new Date('2031-03-05T01:00:00Z'));
    const saved = await bus.schedules.save('often', { cron: '* * * * * *', tool: 'tick' });
    await until('a run', async () =>
      (await all(bus.schedules.runs('often'))).some(({ status }) => status === 'succeeded'),
    );
    expect((await bus.schedules.save('often', { ...saved, paused: true })).next_at).toBeNull();
    await bus.schedules.delete('often');
    expect(await all(bus.schedules.list())).toEqual([]);
  });
});
