import { gate } from '#testing';
import { calling } from '../agents/stage';
import { foundIn, SEARCH_ALL, searching, useSearchingTurns } from './turns-stage';

const stage = useSearchingTurns({ processes: true });

test('after a crash, a turn goes on with the tools that it had found, as they were', async () => {
  const t = await stage();
  const dying = gate();
  const model = await t.agent(SEARCH_ALL, [
    searching('parcel'),
    { hold: dying },
    calling('track_parcel'),
    'Done.',
  ]);
  const turn = await t.turn({ input: 'weather', wait: false });
  await dying.reached;

  await t.toolbus.kill('orchestrator');
  await t.save('track_parcel', { description: 'Newer' });
  await t.toolbus.start('orchestrator');

  expect((await t.finished(turn)).calls).toMatchObject([{ status: 'succeeded', tool_version: 1 }]);
  expect(model.requests[2].tools).toEqual(model.requests[1].tools);
  expect(foundIn(model.requests[2])).toEqual(['weather_forecast', 'track_parcel']);
});

test('a search waits for a registry that is down, and the model is not asked again', async () => {
  const t = await stage();
  const replying = gate();
  const model = await t.agent(SEARCH_ALL, [{ ...searching('parcel'), hold: replying }, 'Done.']);
  const turn = await t.turn({ wait: false });
  await replying.reached;

  await t.toolbus.kill('registry');
  replying.open();
  await t.toolbus.start('registry');

  expect(await t.finished(turn)).toMatchObject({ output: 'Done.', usage: { model_calls: 2 } });
  expect(foundIn(model.requests[1])).toEqual(['track_parcel']);
});
