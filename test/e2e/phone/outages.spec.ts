import { PHONE_LINE_DEFAULTS } from '#contracts';
import { usePhone } from './line';

const stage = usePhone({ processes: true, env: { TOOLBUS_PATIENCE_MS: '600000' } });
const { error_message, hold_message } = PHONE_LINE_DEFAULTS;

test.each(['orchestrator', 'NATS'])('a caller is held and reconnected while %s is down', async (what) => {
  const { toolbus, agent, dial, sent } = await stage();
  await agent({ greeting: 'Hello.' }, () => 'Yes.');
  const call = await dial({ hold_after_ms: 100, hold_repeat_ms: 100 });
  await sent(call, 'Hello.');
  await (what === 'NATS' ? toolbus.nats.kill() : toolbus.kill('orchestrator'));
  call.session.close({ SessionStatus: 'failed' });
  await call.connected(2);
  expect([await call.listen(), await call.listen()]).toEqual([error_message, hold_message]);
  call.say('Anyone there?');
  await sent(call, hold_message);
  await (what === 'NATS' ? toolbus.nats.start() : toolbus.start('orchestrator'));
  await sent(call, 'Yes.');
});
