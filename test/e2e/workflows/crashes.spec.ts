import { gate } from '#testing';
import { echo, loopOf, range, useWorkshop } from './workshop';

const workshop = useWorkshop({ replicas: { orchestrator: 2 }, startPatienceMs: 240_000 });

test('on two replicas that are both killed, a loop sends each item once and each wait ends once', async () => {
  const t = await workshop();
  const midway = gate();
  const sent = await t.tool('send', {}, async (request) => {
    if (request.body.n >= 20) await midway.wait();
    return echo(request);
  });
  const woken = await t.tool('wake', {}, echo);
  await t.save([loopOf('send')]);
  const nodes = [
    { id: 'pause', wait: { until: '{input.list}' } },
    { id: 'wake', tool: 'wake', arguments: { n: '{input.value}' }, needs: ['pause'] },
  ];
  await t.save(nodes, {}, 'sleeper');

  const loop = await t.run({ list: range(60) }, { wait: false });
  await midway.reached;
  const time = new Date(Date.now() + 3000).toISOString();
  const sleepers = await Promise.all(
    range(60).map((value) => t.run({ list: time, value }, { workflow: 'sleeper', wait: false })),
  );
  await Promise.all([0, 1].map((replica) => t.toolbus.kill('orchestrator', replica)));
  midway.open();
  await Promise.all([0, 1].map((replica) => t.toolbus.start('orchestrator', replica)));

  expect((await t.ended(loop)).output).toEqual(range(60).map((n) => ({ n })));
  for (const run of sleepers) expect((await t.ended(run)).status).toBe('succeeded');
  for (const { requests } of [sent, woken])
    expect(requests.map(({ body }) => body.n).sort((one, other) => one - other)).toEqual(range(60));
}, 300_000);
