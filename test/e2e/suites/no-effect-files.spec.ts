import { until } from '#testing';
import { type Stage, useRuns } from './no-effect-stage';

const stage = useRuns();
const ANN = { user: 'ann' };
const NOTE = { type: 'file', data: btoa('Twelve bytes'), media_type: 'text/plain' };

const statusOf = async (t: Stage, id: string) => (await t.api.send('GET', `/v1/files/${id}`)).status;
const filesOf = async (t: Stage, query: string) => (await t.api.get(`/v1/files?${query}`)).data;

test("a case's file takes the tenant's storage and not its user's, and is erased with them", async () => {
  const t = await stage();
  await t.api.put('/v1/users/ann', { limits: { storage_bytes: 12 } });
  await t.agent({}, () => 'Read.');
  const turns = [{ parts: [NOTE] }];
  const first = await t.runCase({ ...ANN, turns });
  const second = await t.runCase({ ...ANN, turns });
  expect([first.status, second.status]).toEqual(['passed', 'passed']);
  expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 2, bytes: 24 });
  expect(await t.api.get('/v1/usage/files?user=ann')).toMatchObject({ files: 0, bytes: 0 });
  expect(await filesOf(t, 'user=ann')).toEqual([]);
  expect(await filesOf(t, `user=ann&conversation_id=${first.conversation_id}`)).toHaveLength(1);

  expect((await t.turn({ ...ANN, input: [NOTE] })).status).toBe('completed');
  await t.api.delete(`/v1/conversations/${first.conversation_id}`);
  expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 2, bytes: 24 });
  expect(await t.api.get('/v1/usage/files?user=ann')).toMatchObject({ files: 1, bytes: 12 });

  await t.api.delete('/v1/users/ann');
  await until('the erasure', async () => (await filesOf(t, '')).length === 0);
  expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 0, bytes: 0 });
});

test("a file that a case names does not outlast its real conversation, nor go with the test's", async () => {
  const t = await stage();
  await t.agent({}, () => 'Read.');
  const real = await t.turn({ input: [NOTE] });
  const [{ id }] = await filesOf(t, '');
  const naming = { turns: [{ input: 'Hi', variables: { note: id } }] };
  const [first, second] = [await t.runCase(naming), await t.runCase(naming)];
  expect(await filesOf(t, `conversation_id=${second.conversation_id}`)).toHaveLength(1);

  await t.api.delete(`/v1/conversations/${first.conversation_id}`);
  expect(await statusOf(t, id)).toBe(200);
  await t.api.delete(`/v1/conversations/${real.conversation_id}`);
  expect(await statusOf(t, id)).toBe(404);
});

test('an upload that a case names stays, whatever else holds it for a while', async () => {
  const t = await stage();
  await t.agent({}, () => 'Read.');
  await t.tool('print');
  const upload = await t.api.send('POST', '/v1/files', 'Twelve bytes', { 'content-type': 'text/plain' });
  const { id } = upload.body;
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'only', tool: 'print' }] });
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  const call = await t.api.post('/v1/calls', { tool: 'flow', variables: { note: id } });
  expect(await filesOf(t, `conversation_id=${call.id}`)).toHaveLength(1);

  const outcome = await t.runCase({ turns: [{ input: 'Hi', variables: { note: id } }] });
  await t.api.delete(`/v1/conversations/${outcome.conversation_id}`);
  // A file that has this time outlasts its holders.
  const untied = 'SELECT id FROM orchestrator.files WHERE id = $1 AND unheld_since IS NOT NULL';
  expect(await t.toolbus.sql(untied, [id])).toEqual([{ id }]);
});
