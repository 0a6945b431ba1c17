// The release starts work of every kind and is killed. Today's code must read it all, and finish it.
const assert = require('node:assert/strict');
const { PROJECT_ROOT, until } = require('#testing');
const { untilQuiet } = require('../../chaos/evidence');
const { defineTenant } = require('./definitions');
const { HIDDEN_TOKEN, startFakes } = require('./fakes');
const { checkInsights, checkLists } = require('./lists');
const { checkRecording, holdConversations } = require('./recording');
const { Actor, RUNNING, WAITING } = require('./scenarios');

const DEFINITIONS = ['tools', 'models', 'agents', 'workflows'];
const LISTS = [...DEFINITIONS, 'secrets', 'subscriptions', 'conversations', 'calls', 'workflow-runs'];
const QUIET_TIMEOUT_MS = 60_000;

async function readEvents(tenant, { id, last_event_id }) {
  const stream = await tenant.events('GET', `/v1/conversations/${id}/events`);
  const stored = () => stream.events.filter((event) => event.id);
  await until(`the events of ${id}`, () => stored().length >= last_event_id);
  stream.close();
  return stored().map(({ id, event, data }) => ({ id, event, data }));
}

/** All that the API tells a tenant, by path. */
async function readEverything(tenant) {
  const replies = {};
  const read = async (path) => (replies[path] = await tenant.get(path));
  const list = async (path) => (await read(`${path}?limit=200`)).data;
  for (const path of ['account', 'plan', 'export', 'usage', 'usage/breakdown']) await read(`/v1/${path}`);
  const conversations = new Set();
  for (const kind of LISTS) {
    for (const { id, name, conversation_id } of await list(`/v1/${kind}`)) {
      if (DEFINITIONS.includes(kind)) await list(`/v1/${kind}/${name}/versions`);
      if (id) await read(`/v1/${kind}/${id}`);
      conversations.add(kind === 'conversations' ? id : conversation_id);
    }
  }
  for (const id of [...conversations].filter(Boolean)) {
    const path = `/v1/conversations/${id}`;
    replies[`${path}/events`] = await readEvents(tenant, await read(path));
    await list(`${path}/messages`);
    for (const turn of await list(`${path}/turns`)) await read(`/v1/turns/${turn.id}`);
  }
  return replies;
}

/** A later release may add fields to a reply, so only those that `before` has are compared. */
function withFieldsOf(before, after) {
  if (!before || !after || typeof before !== 'object' || typeof after !== 'object') return after;
  if (Array.isArray(after)) return after.map((item, index) => withFieldsOf(before[index], item));
  const kept = Object.entries(after).filter(([key]) => key in before);
  return Object.fromEntries(kept.map(([key, value]) => [key, withFieldsOf(before[key], value)]));
}

async function untilIdle(installation) {
  const outboxes = 'SELECT 1 FROM orchestrator.usage_outbox UNION ALL SELECT 1 FROM executor.usage_outbox';
  await until(
    'all events and usage to be handled',
    async () =>
      (await installation.pendingSubjects()).length + (await installation.sql(outboxes)).length === 0,
  );
}

async function checkUsage(installation, tenants, { endpoint, model, reasoningModel }) {
  const usages = await Promise.all(tenants.map((tenant) => tenant.get('/v1/usage')));
  const total = (field) => usages.reduce((sum, usage) => sum + usage[field], 0);
  const webhooks = endpoint.requests.filter(({ path }) => path !== '/notify');
  const others = Object.values(WAITING).reduce((sum, { otherCalls = 0 }) => sum + otherCalls, 0);
  assert.equal(total('tool_calls'), webhooks.length + others);
  assert.equal(total('model_calls'), model.requests.length + reasoningModel.requests.length);
  assert.deepEqual(await installation.sql('SELECT * FROM billing.reservations'), []);
}

async function checkStoredWork(installation, release, check) {
  const fakes = await startFakes();
  const ownFakes = await startFakes();
  const old = await installation.serve(release, { preload: require.resolve('./hold-messages') });
  const started = [];
  const startAll = async (name, scenarios) => {
    const tenant = await defineTenant(installation, name, fakes);
    for (const [title, { ref = `ref-${started.length}-`, start, sent }] of Object.entries(scenarios)) {
      started.push({ title, ref, sent, finish: await start(new Actor(ref, tenant, fakes, installation)) });
    }
    return tenant;
  };
  const recordable = await holdConversations(await defineTenant(installation, 'recorded', ownFakes));
  const waiting = await startAll('waiting', WAITING);
  await untilIdle(installation);
  const before = await readEverything(waiting);
  const running = await startAll('running', RUNNING);
  await old.kill();
  const killedAt = new Date().toISOString();
  fakes.killed.open();

  await installation.serve(PROJECT_ROOT);
  await check(`${Object.keys(before).length} replies read as they did on the release`, async () => {
    const after = await readEverything(waiting);
    for (const [path, reply] of Object.entries(before)) {
      assert.deepEqual({ [path]: withFieldsOf(reply, after[path]) }, { [path]: reply });
    }
  });
  await check('Each filter finds the turns and calls that the release stored', () => checkLists(waiting));
  for (const { title, finish } of started) await check(`Goes on with ${title}`, finish);
  await untilQuiet(installation, Date.now() + QUIET_TIMEOUT_MS);

  await check('No call was repeated or lost', () => {
    const received = (ref) => fakes.requestsFor(ref).map(({ path }) => path.slice(1));
    assert.deepEqual(
      started.map(({ title, ref }) => [title, received(ref)]),
      started.map(({ title, sent }) => [title, sent]),
    );
  });
  await check('Every pending event was handled, and none became a dead letter', async () => {
    await untilIdle(installation);
    assert.deepEqual(await installation.deadLetters(), []);
  });
  await check('Usage was counted once', () => checkUsage(installation, [waiting, running], fakes));
  await check('The lists follow that work to its end, and insights count what ended since', async () => {
    for (const tenant of [waiting, running]) {
      await checkLists(tenant);
      await checkInsights(tenant, killedAt);
    }
  });
  await check('The model got only valid histories, with nothing hidden in them', () => {
    assert.deepEqual(fakes.model.refusals, []);
    assert(!JSON.stringify(fakes.model.requests).includes(HIDDEN_TOKEN));
  });
  await check('Old and new events read in one sequence', () => readEverything(running));
  await check("The release's conversations become cases that hide what they hid, and pass", () =>
    checkRecording(recordable, ownFakes),
  );
  await Promise.all([fakes.stop(), ownFakes.stop()]);
}

module.exports = { checkStoredWork };
