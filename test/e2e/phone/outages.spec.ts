import { PHONE_LINE_DEFAULTS } from '#contracts';
import { FakeRelaySession, twilioSid } from '#testing';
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

test.each(['replaced', 'deleted'])(
  'a token that was %s opens no call while the registry is down',
  async (how) => {
    const { api, toolbus, agent, line, twilio, sent } = await stage();
    await agent({ greeting: 'Hello.' }, []);
    const { voice_url } = await line();
    const call = await twilio.dial(voice_url);
    await sent(call, 'Hello.');
    await (how === 'replaced' ? line({ auth_token: 'another' }) : api.send('DELETE', '/v1/phone-lines/main'));
    await toolbus.kill('registry');
    const callSid = twilioSid('CA');
    const answer = twilio.post(voice_url, { ...call.form, CallSid: callSid });
    const url = call.connects[0].children[0].attributes.url.replace(call.form.CallSid, callSid);
    const unanswered = await FakeRelaySession.open(twilio.route(url), twilio.sign(url));
    unanswered.send({ type: 'setup', callSid });
    unanswered.send({ type: 'prompt', voicePrompt: 'Hello', last: true });
    // Only the call in progress gets by on the line as it was last read.
    call.session.close({ SessionStatus: 'failed' });
    await call.connected(2);
    await call.hangUp();
    await toolbus.start('registry');
    expect((await answer).status).toBe(403);
    expect(await unanswered.ended).toMatchObject({ HandoffData: 'unavailable' });
    expect((await api.get('/v1/conversations')).data).toHaveLength(1);
  },
);
