import { until } from '#testing';
import { usePhone } from '../phone/line';
import { calling, lastMessage, object, string } from './stage';

const stage = usePhone();

test("a phone call becomes a case without its caller's number, or the turn that hung up", async () => {
  const { api, agent, tool, dial, conversationOf } = await stage();
  const inputs = { caller: { default: '{system.from}', visible: false } };
  await tool('lookup', { parameters: object({ caller: string }), inputs }, ({ body }) => ({ body }));
  await agent({ tools: ['lookup'], greeting: 'Hello.' }, (request) =>
    lastMessage(request).role === 'user' ? calling('lookup') : 'Found.',
  );
  const call = await dial();
  await call.listen();
  call.say('Who am I?');
  await call.listen();
  await call.hangUp();
  const { conversation_id } = conversationOf(call);
  await until(
    'the end',
    async () => (await api.get(`/v1/conversations/${conversation_id}`)).status === 'ended',
  );

  await api.put('/v1/suites/suite', { agent: 'agent', cases: [] });
  const [recorded] = (await api.post('/v1/suites/suite/cases', { conversation_id })).cases;
  expect(recorded.turns).toEqual([{ input: 'Who am I?', expect: { calls: [{ tool: 'lookup' }] } }]);
  expect(recorded.results[0].output).toEqual({ caller: recorded.phone.from });
  expect(JSON.stringify(recorded)).not.toContain(call.form.From);
  expect(await api.post('/v1/suite-runs', { suite: 'suite' })).toMatchObject({ passed: 1 });
});
