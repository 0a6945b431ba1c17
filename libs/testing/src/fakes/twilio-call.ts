import { randomBytes } from 'node:crypto';
import { until } from '../waiting';
import { readTwiml, type TwimlNode } from './twilio-rules';
import { FakeRelaySession } from './twilio-session';

export interface CallOutcome {
  /** By `<Say>`. */
  said?: string;
  dialled?: string;
}

/** What a call needs of its `FakeTwilio`. */
interface TwilioAccount {
  faults: string[];
  sign(url: string): string;
  route(url: string): string;
  post(url: string, form: Record<string, string>): Promise<{ status: number; type: string; text: string }>;
}

export function twilioSid(prefix: string): string {
  return prefix + randomBytes(16).toString('hex');
}

/** A call that follows its TwiML from one session to the next, and the caller on it. */
export class FakeCall {
  readonly sessions: FakeRelaySession[] = [];
  /** The `<Connect>` verb of each session. */
  readonly connects: TwimlNode[] = [];
  /** Resolves when the call has left Toolbus. */
  readonly outcome: Promise<CallOutcome>;

  constructor(
    private readonly twilio: TwilioAccount,
    voiceUrl: string,
    readonly form: { CallSid: string; AccountSid: string; From: string; To: string },
    private readonly reportsPlayback: boolean,
  ) {
    this.outcome = this.follow(voiceUrl, { CallStatus: 'ringing' });
    this.outcome.catch((error) => twilio.faults.push(String(error)));
  }

  get session(): FakeRelaySession {
    return this.sessions.at(-1)!;
  }

  /** Waits for the nth session, from 1. */
  connected(count = 1): Promise<unknown> {
    return until(`session ${count}`, () => this.sessions.length >= count);
  }

  listen(): Promise<string> {
    return this.session.play();
  }

  interruptAfter(words: string): Promise<string> {
    return this.session.interruptAfter(words);
  }

  say(voicePrompt: string, { last = true } = {}): void {
    if (!last && this.attributes.partialPrompts !== 'true') return;
    this.session.send({ type: 'prompt', voicePrompt, lang: 'en-US', last });
  }

  press(keys: string): void {
    const { dtmfDetection, reportInputDuringAgentSpeech = 'none' } = this.attributes;
    const isLost = this.session.unplayed !== '' && !['dtmf', 'any'].includes(reportInputDuringAgentSpeech);
    if (dtmfDetection !== 'true' || isLost) return;
    for (const digit of keys) this.session.send({ type: 'dtmf', digit });
  }

  hangUp(): Promise<CallOutcome> {
    this.session?.close({ SessionStatus: 'completed' });
    return this.outcome;
  }

  private get attributes(): Record<string, string> {
    return this.connects.at(-1)?.children[0]?.attributes ?? {};
  }

  private async follow(url: string, fields: Record<string, string>): Promise<CallOutcome> {
    const reply = await this.twilio.post(url, { ...this.form, Direction: 'inbound', ...fields });
    if (reply.status !== 200 || !/^(text|application)\/xml/.test(reply.type)) {
      throw new Error(`11200: the webhook answered ${reply.status} ${reply.text}`);
    }
    const outcome: CallOutcome = {};
    for (const verb of readTwiml(reply.text)) {
      if (verb.name === 'Connect') return this.follow(verb.attributes.action!, await this.relay(verb));
      if (verb.name === 'Dial') outcome.dialled = verb.text;
      if (verb.name !== 'Say') break;
      outcome.said = verb.text;
    }
    return outcome;
  }

  /** Gives the fields of the action callback. */
  private async relay(connect: TwimlNode): Promise<Record<string, string>> {
    const { attributes, children } = connect.children[0]!;
    const { url = '', events = '' } = attributes;
    if (!url.startsWith('wss://')) throw new Error(`64101: the url must start with wss://, not ${url}`);
    const reports = this.reportsPlayback && events.split(' ').includes('tokens-played');
    const session = await FakeRelaySession.open(this.twilio.route(url), this.twilio.sign(url), reports);
    const { CallSid: callSid, AccountSid: accountSid, From: from, To: to } = this.form;
    const sessionId = twilioSid('VX');
    const customParameters = Object.fromEntries(
      children.map(({ attributes }) => [attributes.name, attributes.value]),
    );
    session.send({
      type: 'setup',
      sessionId,
      accountSid,
      callSid,
      from,
      to,
      direction: 'inbound',
      customParameters,
    });
    this.connects.push(connect);
    this.sessions.push(session);

    const { SessionStatus, HandoffData } = await session.ended;
    this.twilio.faults.push(...session.faults);
    return {
      CallStatus: SessionStatus === 'completed' ? 'completed' : 'in-progress',
      SessionId: sessionId,
      SessionStatus,
      SessionDuration: '1',
      ...(HandoffData && { HandoffData }),
      ...(SessionStatus === 'failed' && { ErrorCode: '64105' }),
    };
  }
}
