const assert = require('node:assert/strict');
const { join } = require('node:path');
const { hasCallEnded, hasTurnEnded } = require('#contracts');
const { temporaryDirectory, until } = require('#testing');
const { TIMEOUT_MS, run } = require('./tools');
const { assertForecast, defineWeather } = require('./weather');

function untilSeen(client, path, isThere) {
  const probe = async () => {
    const found = await client.get(path);
    return isThere(found) && found;
  };
  return until(path, probe, TIMEOUT_MS);
}

/** Leaves work open at each place where it can wait. */
async function openWork(release, tenant, weather) {
  await tenant.put('/v1/tools/guarded', { ...weather.tool, approval: true });
  await tenant.put('/v1/tools/harmless', { ...weather.tool, idempotent: true });
  const turn = (input, wait = false) =>
    tenant.post('/v1/turns', { agent: 'forecaster', input, wait }, { 'idempotency-key': input });
  const call = (tool, town) => tenant.post('/v1/calls', { tool, arguments: { town }, wait: false });

  const gates = [
    weather.hold('model', 'Generating'),
    weather.hold('station', 'Sent'),
    weather.hold('station', 'Harmless'),
  ];
  const work = {
    finished: await turn('Finished', true),
    generating: await turn('Generating'),
    guarded: await call('guarded', 'Guarded'),
    sent: await call('weather', 'Sent'),
    harmless: await call('harmless', 'Harmless'),
  };
  await until('the work to be under way', () => gates.every(({ arrivals }) => arrivals > 0), TIMEOUT_MS);

  // With no executor, this turn's order stays in the broker that is about to be lost.
  await release.kill(release.podsOf('executor'));
  work.ordered = await turn('Ordered');
  await untilSeen(tenant, `/v1/turns/${work.ordered.id}`, ({ calls }) => calls.length > 0);
  return { ...work, gates };
}

/** Dumps a running Toolbus with the commands of docs/backup.md, destroys it, and starts another from the dump. */
async function checkRestore(release, replaceServers) {
  const before = await release.tenant({ name: 'Restored' });
  const weather = await defineWeather(before);
  const work = await openWork(release, before, weather);

  const text = 'A file of several pieces. '.repeat(50_000);
  const file = await before.post('/v1/files', text, { 'content-type': 'text/plain' });

  const dump = join(temporaryDirectory().path, 'toolbus.dump');
  run('pg_dump', ['--format=custom', `--file=${dump}`, release.postgres.urlForTools]);
  await release.kill();
  for (const gate of work.gates) gate.open();

  const restored = await replaceServers();
  const flags = ['--no-owner', '--no-privileges', '--single-transaction'];
  run('pg_restore', [...flags, `--dbname=${restored.postgres.urlForTools}`, dump]);
  assert.equal(await restored.migrate(), 0);
  await restored.start(1);

  const tenant = restored.client(before.apiKey);
  assert.equal((await tenant.send('GET', `/v1/files/${file.id}/content`)).text, text);
  for (const { id } of [work.finished, work.generating, work.ordered]) {
    assertForecast(await untilSeen(tenant, `/v1/turns/${id}`, ({ status }) => hasTurnEnded(status)));
  }
  await tenant.post(`/v1/calls/${work.guarded.id}/approve`, {});
  for (const [name, expected] of Object.entries({
    guarded: 'succeeded',
    harmless: 'succeeded',
    sent: 'unknown',
  })) {
    const call = await untilSeen(tenant, `/v1/calls/${work[name].id}`, ({ status }) => hasCallEnded(status));
    assert.equal(call.status, expected, name);
  }
  const repeat = { agent: 'forecaster', input: 'Finished', wait: true };
  assert.equal(
    (await tenant.post('/v1/turns', repeat, { 'idempotency-key': 'Finished' })).id,
    work.finished.id,
  );
  assertForecast(
    await tenant.post('/v1/turns', { conversation_id: work.finished.conversation_id, input: 'New' }),
  );

  const deliveries = { Finished: 1, Generating: 1, Ordered: 1, Guarded: 1, Sent: 1, Harmless: 2, New: 1 };
  for (const [town, count] of Object.entries(deliveries))
    assert.equal(weather.requestsFor(town), count, town);
  const calls = Object.keys(deliveries).length;
  const usage = await untilSeen(tenant, '/v1/usage', ({ tool_calls }) => tool_calls >= calls);
  assert.equal(usage.tool_calls, calls);
}

module.exports = { checkRestore };
