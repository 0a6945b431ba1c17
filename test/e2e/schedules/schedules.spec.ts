import { LIMITS } from '#contracts';
import { until } from '#testing';
import { object, string, useToolbus } from '../agents/stage';
import { columnsWith, newMark, untilErased } from '../users/erasure-marks';
import { EVERY_SECOND, fire, lastRun, makeDue, rarely, runsOf, untilIdle } from './stage';

const stage = useToolbus();
const JOB = '/v1/schedules/job';
const parameters = object({ text: string }, ['text']);
const ping = { cron: rarely(), tool: 'ping' };
const input = { text: 'Hi' };

describe('saving', () => {
  test('a faulty schedule is refused with the field and the cause', async () => {
    const t = await stage();
    await t.agent({}, []);
    const inputs = { key: { visible: false, default: 'k' } };
    await t.tool('ping', { parameters: object({ text: string, key: string }, ['text', 'key']), inputs });
    await t.api.put('/v1/workflows/flow', { parameters, nodes: [{ id: 'a', model: 'fake', prompt: 'Hi' }] });
    const cases: [object, string][] = [
      [{ cron: '* * *' }, 'cron must have five fields'],
      [{ cron: '0 0 30 2 *' }, 'cron never occurs'],
      [{ time_zone: 'Europe/Atlantis' }, 'time_zone must be an IANA'],
      [{ tool: undefined }, 'workflow or agent or tool must be given'],
      [{ agent: 'agent' }, 'tool cannot be given with agent'],
      [{ tool: 'none' }, 'tool names the tool "none", which does not exist'],
      [{ input: {} }, 'input.text'],
      [{ input: 'Hi' }, 'input must be an object'],
      [{ input: { ...input, key: 'mine' } }, 'input.key is a hidden input'],
      [{ input: { text: '{secrets.KEY}' } }, 'input cannot use {secrets.KEY}'],
      [{ input: { text: 'x'.repeat(LIMITS.scheduleInputBytes) } }, 'input must be at most'],
      [{ tool: undefined, workflow: 'flow', input: { text: 1 } }, 'input.text'],
      [{ tool: undefined, agent: 'agent' }, 'input must be the text'],
    ];
    for (const [fields, cause] of cases)
      expect((await t.api.send('PUT', JOB, { ...ping, input, ...fields })).body.detail).toContain(cause);
    expect((await t.api.send('PUT', JOB, { ...ping, input })).status).toBe(201);
    expect((await t.api.send('DELETE', '/v1/tools/ping')).body.detail).toContain('schedule "job"');
  });

  test('what is read can be sent back, exported and imported unchanged', async () => {
    const t = await stage();
    await t.tool('ping');
    const saved = await t.api.put(JOB, { ...ping, time_zone: 'Asia/Kathmandu' });
    const query = `cron=${encodeURIComponent(ping.cron)}&time_zone=Asia/Kathmandu`;
    const { in_words, next_times } = await t.api.get(`/v1/schedule-previews?${query}`);
    expect(saved).toMatchObject({ overlap: 'skip', paused: false, in_words, next_at: next_times[0] });
    await fire(t);
    await lastRun(t.api, 'succeeded');
    expect(await t.api.put(JOB, await t.api.get(JOB))).toMatchObject({ version: 1 });

    const bundle = await t.api.get('/v1/export');
    expect(bundle.schedules[0]).not.toHaveProperty('next_at');
    const other = await t.toolbus.tenant();
    expect((await other.send('POST', '/v1/import', { bundle, draft: true })).status).toBe(409);
    await other.post('/v1/import', { bundle });
    expect((await other.get('/v1/schedules')).data).toMatchObject([{ name: 'job', next_at: saved.next_at }]);
  });

  test('a key that cannot run may pause a schedule, but not set one going', async () => {
    const t = await stage();
    await t.tool('ping');
    await t.api.put(JOB, ping);
    await fire(t);
    const definer = t.toolbus.client((await t.api.post('/v1/keys', { scopes: ['define'] })).api_key);
    await definer.post('/v1/import', { bundle: await definer.get('/v1/export') });
    const paused = await definer.put(JOB, { ...ping, paused: true });
    expect([paused.next_at, paused.last_run]).toEqual([null, undefined]);
    const bundle = { format: 1, schedules: [{ name: 'other', ...ping, user: 'ann' }] };
    const refused = [
      await definer.send('PUT', JOB, ping),
      await definer.send('POST', `${JOB}/versions/1/restore`, {}),
      await definer.send('POST', '/v1/import', { bundle }),
    ];
    expect(refused.map(({ status }) => status)).toEqual([403, 403, 403]);
  });
});

describe('firing', () => {
  test('it starts a call, a workflow run and a turn, with its input, variables and user', async () => {
    const t = await stage();
    const endpoint = await t.tool('ping', { parameters });
    const model = await t.agent({ prompt: 'For {vars.shop}' }, () => 'Done.');
    const nodes = [{ id: 'a', tool: 'ping', arguments: { text: '{input.text} {vars.shop}' } }];
    await t.api.put('/v1/workflows/flow', { parameters, nodes });
    const common = { cron: rarely(), user: 'ann', variables: { shop: 'Oslo' } };
    await t.api.put('/v1/schedules/call', { ...common, tool: 'ping', input });
    await t.api.put('/v1/schedules/run', { ...common, workflow: 'flow', input });
    await t.api.put('/v1/schedules/turn', { ...common, agent: 'agent', input: 'Report' });
    await makeDue(t);

    const call = await lastRun(t.api, 'succeeded', 'call');
    const run = await lastRun(t.api, 'succeeded', 'run');
    const turn = await lastRun(t.api, 'succeeded', 'turn');
    expect(await t.api.get(`/v1/calls/${call.id}`)).toMatchObject({ user: 'ann', arguments: input });
    expect(await t.api.get(`/v1/workflow-runs/${run.id}`)).toMatchObject({
      user: 'ann',
      input,
      schedule: 'run',
    });
    expect(await t.api.get(`/v1/turns/${turn.id}`)).toMatchObject({ conversation_id: turn.conversation_id });
    expect(endpoint.requests.map(({ body }) => body.text).sort()).toEqual(['Hi', 'Hi Oslo']);
    expect(JSON.stringify(model.requests)).toMatch(/For Oslo.*Report/);

    await untilIdle(t);
    await t.api.delete(`/v1/conversations/${turn.conversation_id}`);
    expect(await lastRun(t.api, 'deleted', 'turn')).not.toHaveProperty('id');
  });

  test('edits neither drop nor double a due time, and resuming runs no past one', async () => {
    const t = await stage();
    const endpoint = await t.tool('ping');
    const schedule = { cron: EVERY_SECOND, tool: 'ping', overlap: 'allow' };
    const { next_at: first } = await t.api.put(JOB, schedule);
    let edits = 0;
    await until('three runs', async () => {
      await t.api.put(JOB, { ...schedule, cron: edits++ % 2 ? EVERY_SECOND : '*/1 * * * * *' });
      return endpoint.requests.length >= 3;
    });
    await t.api.put(JOB, { ...schedule, paused: true });
    await untilIdle(t);
    const runs = await runsOf(t.api);
    expect(runs.every(({ due_at }) => due_at >= first && due_at.endsWith('.000Z'))).toBe(true);
    const calls = (await t.api.get('/v1/calls')).data;
    expect(calls.map(({ id }) => id).sort()).toEqual(runs.map(({ id }) => id).sort());
    const resumed = await t.api.put(JOB, schedule);
    expect(resumed.next_at > resumed.created_at).toBe(true);
    await t.api.delete(JOB);

    // Due, but not claimed yet, when its cron changes.
    await t.api.put(JOB, { ...ping, cron: rarely().replace('0', '5') });
    const overdue = `UPDATE registry.schedule_timers SET next_at = '2020-01-01Z' WHERE tenant_id = $1`;
    await t.toolbus.sql(overdue, [t.api.id]);
    await t.api.put(JOB, ping);
    await untilIdle(t);
    expect(await runsOf(t.api)).toMatchObject([{ due_at: '2020-01-01T00:00:00.000Z' }]);
  });

  test('of many missed times only the latest is run', async () => {
    const t = await stage();
    await t.tool('ping');
    const { next_at } = await t.api.put(JOB, ping);
    await makeDue(t, '5 years');
    await untilIdle(t);
    const latest = new Date(next_at);
    latest.setUTCFullYear(latest.getUTCFullYear() - 1);
    expect(await runsOf(t.api)).toMatchObject([{ due_at: latest.toISOString() }]);
    expect(await t.api.get(JOB)).toMatchObject({ next_at });
  });

  test('times are skipped while a run waits, however many, unless overlap is allowed', async () => {
    const t = await stage();
    await t.tool('ping', { approval: true });
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'ping' }] });
    const schedule = { cron: rarely(), workflow: 'flow' };
    await t.api.put(JOB, schedule);
    await fire(t);
    const waiting = await lastRun(t.api, 'awaiting_approval');
    await t.toolbus.sql(
      `INSERT INTO registry.schedule_runs (tenant_id, name, due_at, version, type, id, claimed_at, status)
       SELECT tenant_id, name, due_at + n * interval '1 microsecond', version, type, gen_random_uuid(), now(), 'skipped'
       FROM registry.schedule_runs, generate_series(1, $2::int) n WHERE tenant_id = $1`,
      [t.api.id, LIMITS.scheduleHistory + 20],
    );
    for (let time = 0; time < 2; time++)
      expect(await fire(t)).toMatchObject({ status: 'skipped', error: { code: 'overlap' } });
    expect(await runsOf(t.api)).toHaveLength(LIMITS.scheduleHistory + 1);
    expect((await t.api.get(JOB)).last_run).toEqual(waiting);

    await t.api.post(`/v1/workflow-runs/${waiting.id}/cancel`, {});
    await lastRun(t.api, 'cancelled');
    expect(await fire(t)).toHaveProperty('id');
    await t.api.put(JOB, { ...schedule, overlap: 'allow' });
    expect(await fire(t)).toHaveProperty('id');
    expect((await t.api.get('/v1/workflow-runs')).data).toHaveLength(3);
  });

  test('a refused start is recorded with its cause, and the schedule can still be paused', async () => {
    const t = await stage();
    const endpoint = await t.tool('ping');
    await t.api.put(JOB, { ...ping, user: 'ann' });
    await t.api.put('/v1/users/ann', { limits: { tool_calls_per_month: 0 } });
    expect(await fire(t)).toMatchObject({ status: 'failed', error: { code: 'budget_exceeded' } });
    await t.tool('ping', { parameters });
    const error = { code: 'invalid_arguments', message: expect.stringContaining('text') };
    expect(await fire(t)).toEqual({ due_at: expect.any(String), type: 'call', status: 'failed', error });
    await t.api.put(JOB, { ...ping, user: 'ann', paused: true });
    expect(endpoint.requests).toEqual([]);
  });

  test('a start waits for room under a rate limit, but not for ever', async () => {
    const t = await stage();
    await t.tool('ping');
    await t.api.put(JOB, { ...ping, user: 'ann' });
    await t.api.put('/v1/users/ann', { limits: { requests_per_minute: 1 } });
    await fire(t);
    await lastRun(t.api, 'succeeded');
    await makeDue(t);
    // Only once a try has ended, it is made to look as if the first had been an hour ago.
    const age = `
      WITH waiting AS (
        UPDATE registry.schedule_timers SET wake_at = now()
        WHERE tenant_id = $1 AND lease IS NULL AND wake_at < next_at RETURNING tenant_id)
      UPDATE registry.schedule_runs SET claimed_at = now() - interval '1 hour'
      WHERE tenant_id IN (TABLE waiting) RETURNING 1`;
    await until('the start to wait', async () => (await t.toolbus.sql(age, [t.api.id])).length);
    expect(await lastRun(t.api, 'failed')).toMatchObject({ error: { code: 'rate_limited' } });
  });
});

test("erasing a user deletes their schedules, and their versions of others'", async () => {
  const t = await stage();
  await t.api.put('/v1/tools/ping', { parameters, mode: 'mock', mock: { output: 1 } });
  const mark = newMark();
  const theirs = { ...ping, user: mark, input: { text: mark }, variables: { note: mark } };
  await t.api.put(JOB, theirs);
  await fire(t);
  const handedOver = { name: 'job', ...ping, user: 'ann', input };
  await t.api.post('/v1/import', { bundle: { format: 1, schedules: [handedOver] } });
  await t.api.put('/v1/schedules/own', { ...theirs, cron: EVERY_SECOND });
  await lastRun(t.api, 'succeeded', 'own');

  await t.api.delete(`/v1/users/${mark}`);
  await untilErased(t, mark);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);
  expect((await t.api.get('/v1/schedules')).data).toMatchObject([{ name: 'job', user: 'ann' }]);
  expect((await t.api.get(`${JOB}/versions`)).data).toMatchObject([{ version: 2 }]);
  expect(await fire(t)).toHaveProperty('id');
});
