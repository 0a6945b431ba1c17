import { connect } from '#sdk';
import { gate } from '#testing';
import { useTerminal } from '../cli-terminal';

const terminal = useTerminal({ processes: true });

test('a wait for a run ends with 202 when its gateway stops, and the command and the SDK wait on', async () => {
  const { toolbus, api, agent, start } = await terminal();
  const held = gate();
  const model = await agent({}, () => held.wait().then(() => 'Hi'));
  await api.put('/v1/suites/slow', { agent: 'agent', cases: [{ name: 'Slow', turns: [{ input: 'Hi' }] }] });
  const bus = await connect({ url: toolbus.url, apiKey: api.apiKey, patienceMs: 60_000 });
  const command = start(['test', 'slow']);
  const plain = api.send('POST', '/v1/suite-runs', { suite: 'slow' });
  const patient = bus.suiteRuns.create('slow');
  await model.received(3);
  await command.shows('0 of 1 done');

  await toolbus.terminate('gateway');
  expect(await plain).toMatchObject({ status: 202, body: { status: 'running' } });
  await toolbus.start('gateway');
  await toolbus.restart('gateway');
  held.open();
  expect(await patient).toMatchObject({ status: 'passed' });
  expect((await command.ended).code).toBe(0);
  expect((await api.get('/v1/suite-runs')).data).toHaveLength(3);
}, 300_000);
