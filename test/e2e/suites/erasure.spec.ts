import { etagOf } from '#contracts';
import { until } from '#testing';
import { columnsWith, newMark, untilErased, userPath } from '../users/erasure-marks';
import { scripted, useRecording } from './recording-stage';

const stage = useRecording();
const caseOf = (user: string, input: string) => ({ name: input, user, turns: [{ input }] });

test("erasing a user takes their cases out of every version and receipt, and leaves others'", async () => {
  const [t, twin] = [await stage(), await stage()];
  const [user, mark] = [`Änn "${newMark()}"\\`, newMark()];
  for (const each of [t, twin]) await each.agent({}, scripted);
  await t.model('judge', () => 'Yes');
  const kept = { ...caseOf('bob', 'Bob'), results: [{ tool: 'who', output: { user: 'ann' } }] };
  const judged = {
    ...caseOf(user, mark),
    turns: [{ input: mark, expect: { judge: { model: 'judge', criteria: 'Good' } } }],
  };
  for (let count = 0; count < 20; count++) await t.suite([kept, caseOf(user, `${mark} ${count}`)]);
  await t.suite([kept, judged]);
  await t.suite([caseOf(user, mark)], 'deleted');
  await t.api.delete('/v1/suites/deleted');
  const imported = (version: number, cases: object[]) => ({
    name: 'imported',
    agent: 'agent',
    version,
    cases,
  });
  for (const suites of [[imported(1, [caseOf(user, 'Before')])], [imported(1, [caseOf(user, mark)])]])
    await t.api.post('/v1/import', { bundle: { format: 1, suites } });
  const older = [imported(1, [caseOf(user, mark)]), imported(2, [])].map((each) => ({
    ...each,
    name: 'older',
  }));
  await t.api.post('/v1/import', { bundle: { format: 1, suites: older } });
  const twins = await twin.suite([caseOf(user, 'Twin')]);
  expect((await t.api.get('/v1/users')).data.map(({ id }: any) => id)).toEqual(['bob', user]);

  await Promise.all([user, 'ann'].map((id) => t.api.delete(userPath(id))));
  await untilErased(t, user);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);
  const { data } = await t.api.get('/v1/suites/suite/versions');
  expect(data.map(({ cases }: any) => cases)).toEqual(Array(21).fill([kept]));
  expect((await t.api.get('/v1/users')).data.map(({ id }: any) => id)).toEqual(['bob']);
  expect(await twin.api.get('/v1/suites/suite')).toEqual(twins);
  await t.api.delete('/v1/models/judge');
});

test('a suite that was read before an erasure cannot be saved back on its ETag', async () => {
  const t = await stage();
  await t.agent({}, scripted);
  const user = newMark();
  const first = await t.suite([caseOf(user, 'First')]);
  const read = await t.suite([caseOf(user, 'Second'), caseOf('bob', 'Bob')]);
  const untouched = await t.suite([caseOf('bob', 'Bob')], 'other');
  await t.api.delete(userPath(user));
  await untilErased(t, user);

  const save = (suite: any) =>
    t.api.send('PUT', `/v1/suites/${suite.name}`, suite, { 'if-match': etagOf(suite) });
  expect((await save(read)).status).toBe(412);
  expect((await save(await t.api.get('/v1/suites/suite'))).status).toBe(200);
  expect((await save(untouched)).status).toBe(200);
  expect(await t.api.get('/v1/suites/suite/versions/1')).toEqual({ ...first, cases: [] });
});

test('an erasure that races with recordings leaves no case', async () => {
  const t = await stage();
  await t.agent({}, scripted);
  await t.suite([]);
  const mark = newMark();
  const turn = await t.turn({ user: mark, input: mark });
  const statuses = new Set<number>();
  const adding = Array.from({ length: 6 }, async () => {
    while (!statuses.has(404)) statuses.add((await t.add(turn)).status);
  });
  await until('a case', () => statuses.has(201));
  await t.api.delete(userPath(mark));
  await Promise.all([...adding, untilErased(t, mark)]);
  expect([...statuses].sort()).toEqual([201, 404]);
  expect(await columnsWith(t.toolbus, mark)).toEqual([]);

  expect((await t.add(await t.turn({ user: mark }))).body.cases).toMatchObject([{ user: mark }]);
});
