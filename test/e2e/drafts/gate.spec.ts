import { Client as PostgresClient } from 'pg';
import { gate, until } from '#testing';
import { calling, useSuites } from '../suites/stage';
import { refused } from './fixtures';

const suiteStage = useSuites();
const GREETS = { name: 'greets', turns: [{ input: 'Hi', expect: { output_contains: 'Hello' } }] };
const ANSWERS = { name: 'answers', turns: [{ input: 'Hi' }] };

/** Version 1 serves and version 2 is a draft. The model says what `reply` gives. */
async function stage() {
  const t = await suiteStage();
  const script: { reply: () => any } = { reply: () => 'Hello' };
  await t.agent({}, () => script.reply(), { patience_ms: 0 });
  const draft = () => t.api.put('/v1/agents/agent?draft=true', { model: 'fake', prompt: 'New' });
  await draft();
  await t.suite([GREETS, ANSWERS]);
  return {
    ...t,
    script,
    draft,
    runDraft: (fields: object = {}) => t.run({ agent_version: 2, ...fields }),
    publish: (fields: object = {}, headers?) =>
      t.api.send('POST', '/v1/agents/agent/publish', { version: 2, suite: 'suite', ...fields }, headers),
    serving: async () => (await t.api.get('/v1/agents/agent')).version,
  };
}

test('only the last run on that very version opens the gate', async () => {
  const t = await stage();
  expect((await t.run()).status).toBe('passed');
  expect(await t.publish()).toMatchObject(refused(409, 'has never run on it. Run it with agent_version 2'));

  await t.runDraft();
  t.script.reply = () => 'Go away';
  const failed = await t.runDraft();
  expect(await t.publish()).toMatchObject(
    refused(409, `failed in its last run on it (run ${failed.id}): of its cases, 1 passed, 1 failed`),
  );
  expect(await t.serving()).toBe(1);

  t.script.reply = () => 'Hello';
  const passed = await t.runDraft();
  expect(await t.publish()).toMatchObject({ status: 200, body: { version: 2 } });
  expect((await t.api.get('/v1/audit?action=agents.publish')).data).toMatchObject([
    { details: { version: 2, previous_version: 1, suite: 'suite', suite_run_id: passed.id } },
  ]);
  expect((await t.publish({ version: 1 })).status).toBe(200);
});

test("a fallback's answers do not pass for those of the version's own model", async () => {
  const t = await stage();
  await t.model('next', () => ({ error: { status: 503 } }), { fallbacks: ['fake'], patience_ms: 0 });
  const { version } = await t.api.put('/v1/agents/agent?draft=true', { model: 'next' });
  expect((await t.turn({ agent_version: version })).output).toBe('Hello');
  expect((await t.run({ agent_version: version })).status).toBe('error');
  expect(await t.publish({ version })).toMatchObject(refused(409, 'came to no result'));
});

test('nested work cannot be stopped or deleted before it fails its case', async () => {
  const t = await stage();
  const held = gate();
  await t.model('slow', () => held.wait().then(() => 'Pay.'));
  await t.tool('pay', { mock: { output: 1 } });
  await t.api.put('/v1/workflows/flow', {
    nodes: [
      { id: 'think', model: 'slow', prompt: 'Well?' },
      { id: 'act', tool: 'pay', needs: ['think'] },
    ],
  });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  const { version } = await t.api.put('/v1/agents/agent?draft=true', { model: 'fake', tools: ['flow'] });
  await t.suite([{ name: 'never pays', turns: [{ input: 'Hi', expect: { never: ['pay'] } }] }]);
  const replies = [calling('flow')];
  t.script.reply = () => replies.shift() ?? 'Hello';
  const started = await t.start({ agent_version: version });
  const node = await until('the node', async () =>
    (await t.api.get('/v1/calls?include_tests=true')).data.find(({ tool }) => tool !== 'flow'),
  );

  for (const [method, path] of [
    ['POST', `/v1/calls/${node.id}/cancel`],
    ['POST', `/v1/turns/${node.turn_id}/cancel`],
    ['POST', `/v1/workflow-runs/${node.turn_id}/cancel`],
    ['DELETE', `/v1/conversations/${node.conversation_id}`],
  ] as const)
    expect([path, await t.api.send(method, path)]).toMatchObject([path, refused(409, started.id)]);
  held.open();
  expect((await t.ended(started)).status).toBe('failed');
  expect((await t.publish({ version })).status).toBe(409);
});

test('a run that is under way, was cancelled or had errors keeps it shut', async () => {
  const t = await stage();
  await t.runDraft();
  const held = gate();
  t.script.reply = () => held.wait().then(() => 'Hello');
  const running = await t.start({ agent_version: 2 });
  expect(await t.publish()).toMatchObject(refused(409, 'is still running on it, with 0 of 2 trials done'));
  await t.api.post(`/v1/suite-runs/${running.id}/cancel`, {});
  await t.ended(running);
  held.open();
  expect(await t.publish()).toMatchObject(refused(409, 'was cancelled'));

  t.script.reply = () => ({ error: { status: 401 } });
  await t.runDraft();
  expect(await t.publish()).toMatchObject(refused(409, '0 passed, 0 failed and 2 had an error'));
});

test('a run on another model, or of other cases, neither opens nor shuts it', async () => {
  const t = await stage();
  await t.model('other', () => 'Hello');
  await t.runDraft({ model: 'other' });
  expect(await t.publish()).toMatchObject(refused(409, 'with the model "other"'));
  await t.runDraft({ definition: { agent: 'agent', cases: [ANSWERS] } });
  expect(await t.publish()).toMatchObject(refused(409, 'cases that came with the request'));

  await t.runDraft();
  await t.model('other', () => 'Go away');
  expect((await t.runDraft({ model: 'other' })).status).toBe('failed');
  expect((await t.publish()).status).toBe(200);
});

test("a suite that has changed, is another agent's or does not exist is named", async () => {
  const t = await stage();
  await t.runDraft();
  await t.suite([GREETS]);
  expect(await t.publish()).toMatchObject(refused(409, 'has changed since it last ran on it'));
  await t.api.put('/v1/agents/other', { model: 'fake' });
  await t.api.put('/v1/suites/theirs', { agent: 'other', cases: [] });
  expect(await t.publish({ suite: 'theirs' })).toMatchObject(refused(409, 'is for another agent, "other"'));
  expect(await t.publish({ suite: 'none' })).toMatchObject(refused(404, 'suite "none"'));
  expect(await t.publish({ version: 9 })).toMatchObject(refused(404, 'version 9'));
});

test('a run does not count for a later suite or agent with the same name and number', async () => {
  const t = await stage();
  await t.runDraft();
  await t.api.delete('/v1/suites/suite');
  await t.suite([GREETS]);
  expect(await t.publish()).toMatchObject(refused(409, 'has changed since'));

  await t.runDraft();
  await t.api.put('/v1/agents/other', { model: 'fake' });
  await t.api.put('/v1/suites/suite', { agent: 'other', cases: [] });
  await t.api.delete('/v1/agents/agent');
  await t.api.put('/v1/agents/agent', { model: 'fake' });
  await t.draft();
  await t.suite([GREETS]);
  expect(await t.publish()).toMatchObject(refused(409, 'has never run on it'));
});

test('a suite that is saved while its run is being looked up stops the publishing', async () => {
  const t = await stage();
  await t.runDraft();
  const holder = new PostgresClient({ connectionString: t.toolbus.databaseUrl });
  await holder.connect();
  await holder.query('BEGIN; LOCK orchestrator.suite_runs');
  const publishing = t.publish();
  try {
    await until('the look-up to wait', async () => {
      const waiting = await t.toolbus.sql(
        `SELECT FROM pg_stat_activity
         WHERE datname = current_database() AND wait_event_type = 'Lock' AND query LIKE '%agent_created_at%'`,
      );
      return waiting.length > 0;
    });
    await t.suite([GREETS]);
  } finally {
    await holder.end();
  }
  expect(await publishing).toMatchObject(refused(409, 'has changed during this request'));
  expect(await t.serving()).toBe(1);
});

test('a repeat gets its first answer, though the gate has shut since', async () => {
  const t = await stage();
  await t.runDraft();
  const first = await t.publish({}, { 'idempotency-key': 'k' });
  await t.suite([GREETS]);
  expect(await t.publish({}, { 'idempotency-key': 'k' })).toMatchObject({ status: 200, body: first.body });
});
