import { conversationIdOf } from '../../../services/gateway/src/apis/twilio/phone-call';
import { FAKE_PUBLIC_URL, type FakeCall, FakeTwilio, type ToolbusOptions, until } from '#testing';
import { contents, useToolbus } from '../agents/stage';

const HOUR_MS = 3_600_000;

/** Nothing is said to fill a silence, however slow the machine is. */
export const PATIENT_LINE = {
  hold_after_ms: HOUR_MS,
  hold_repeat_ms: HOUR_MS,
  resume_after_ms: HOUR_MS,
  reminder_after_ms: HOUR_MS,
};

/** A stage with a Twilio account, which must have nothing to complain of when the test ends. */
export function usePhone(options: ToolbusOptions = {}) {
  const accounts: FakeTwilio[] = [];
  afterEach(async () => {
    const used = accounts.splice(0);
    await Promise.all(used.map((twilio) => twilio.stop()));
    expect(used.flatMap((twilio) => twilio.faults)).toEqual([]);
  });
  const stage = useToolbus({ ...options, env: { TOOLBUS_PUBLIC_URL: FAKE_PUBLIC_URL, ...options.env } });

  return async function phoneStage(tenantFields?: Parameters<typeof stage>[0]) {
    const base = await stage(tenantFields);
    const { api, toolbus } = base;
    const twilio = new FakeTwilio(toolbus.urls);
    accounts.push(twilio);
    const line = (fields: object = {}) =>
      api.put('/v1/phone-lines/main', {
        agent: 'agent',
        auth_token: twilio.authToken,
        ...PATIENT_LINE,
        ...fields,
      });
    const conversationOf = ({ form }: FakeCall) => ({
      conversation_id: conversationIdOf({
        caller: { tenant_id: api.id },
        line: { name: 'main' },
        sid: form.CallSid,
      } as any),
    });
    return {
      ...base,
      twilio,
      line,
      conversationOf,
      dial: async (fields: object = {}, caller = {}) => twilio.dial((await line(fields)).voice_url, caller),
      history: async (call: FakeCall) => contents(await base.messages(conversationOf(call))),
      sent: (call: FakeCall, words: string) =>
        until(`"${words}"`, () => call.session.unplayed.includes(words)),
    };
  };
}
