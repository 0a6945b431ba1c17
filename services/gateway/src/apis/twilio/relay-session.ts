import type { WebSocket } from '@fastify/websocket';
import { SpanKind } from '@opentelemetry/api';
import { type ConversationEvent, type Failure, PHONE_LINE_DEFAULTS, type Turn } from '#contracts';
import type { Lifecycle } from '#runtime';
import type { Log, Tracing } from '#telemetry';
import { publicErrorOf } from '../../requests/api-request';
import type { PhoneCall } from './phone-call';
import type { PhoneConversations } from './phone-conversations';
import { type Handoff, type Incoming, type Resumption, resumptionIn } from './relay-protocol';
import { RelaySocket } from './relay-socket';
import { type Cut, Speaker } from './speech/speaker';

const WAITING_REQUESTS = 100;
/** Far more than a caller can say while the requests before are answered. */
const WAITING_INPUT_CHARS = 256 * 1024;
/** Asking the caller to try again would not help after these. */
const LASTING_FAILURES = ['budget_exceeded', 'not_found'];

/** One WebSocket of a call: the caller's words become turns, and the conversation's events become speech. */
export class RelaySession {
  private readonly socket: RelaySocket;
  private readonly speaker: Speaker;
  private readonly keypad: Keypad;
  private readonly settings;
  private readonly over = new AbortController();
  private handoff?: Handoff;
  private lastEventId = 0;
  private requests: Promise<void> = Promise.resolve();
  private waitingRequests = 0;
  private waitingInputChars = 0;

  constructor(
    socket: WebSocket,
    private readonly call: PhoneCall,
    private readonly conversations: PhoneConversations,
    private readonly tracing: Tracing,
    private readonly log: Log,
  ) {
    this.settings = { ...PHONE_LINE_DEFAULTS, ...call.line };
    this.socket = new RelaySocket(socket, call.sid, (message) => this.receive(message));
    this.keypad = new Keypad(this.settings.keypad_timeout_ms, (input) => this.answer(input));
    this.speaker = new Speaker({
      send: (token, last) => this.socket.send({ type: 'text', token, last }),
      cut: (cut) => this.cut(cut),
    });
  }

  async serve(lifecycle: Lifecycle): Promise<void> {
    void this.socket.closed.then(() => this.over.abort());
    const setup = await this.socket.setup;
    if (setup) {
      const handoffData = await this.relayEvents(resumptionIn(setup.customParameters), lifecycle);
      await this.untilSpoken(lifecycle.stopping);
      this.socket.send({ type: 'end', handoffData });
    }
    await this.socket.finish();
    this.keypad.flush();
    await this.requests;
  }

  private async relayEvents({ after, wasCut }: Resumption, lifecycle: Lifecycle): Promise<Handoff> {
    this.lastEventId = after;
    try {
      this.speaker.openingTurnId = (await this.conversations.read(this.call)).opening_turn_id;
      const events = await this.conversations.follow(this.call, after, this.over.signal);
      if (wasCut) this.speaker.announce(this.settings.error_message);
      await events.pipeTo((event) => void this.relay(event));
    } catch (error) {
      const { code } = publicErrorOf(error, this.log);
      if (code === 'unavailable' && lifecycle.draining) this.handoff ??= `moving:${this.lastEventId}`;
    }
    return (this.handoff ??= 'unavailable');
  }

  private relay(event: ConversationEvent): void {
    if ('id' in event) this.lastEventId = event.id;
    this.speaker.receive(event);
    if (event.name !== 'turn.finished') return;
    const { status, stop_reason, error } = event.data as unknown as Turn;
    // `conversation.ended` comes before the turn's end, which may still bring words to say.
    if (stop_reason === 'end_call' || stop_reason === 'transfer_call') this.end('ended');
    else if (status === 'failed' || stop_reason === 'max_steps') this.apologise(error);
  }

  private receive(message: Incoming): void {
    if (message.type === 'interrupt') this.speaker.interrupt(message.utteranceUntilInterrupt ?? '');
    else if (message.type === 'info') this.speaker.playlist.markPlayed(message.value);
    else if (message.type === 'dtmf') this.keypad.press(message.digit);
    else if (message.type === 'error')
      this.log.warn({ twilio_error: message.description }, 'Twilio reported an error');
    else if (message.type === 'prompt' && message.last !== false && message.voicePrompt.trim() !== '') {
      this.keypad.flush();
      this.answer(message.voicePrompt.trim());
    }
  }

  private answer(input: string): void {
    // While the call moves to another replica, that one will speak the answer.
    if (this.handoff === 'ended' || this.handoff === 'unavailable') return;
    this.waitingInputChars += input.length;
    if (this.waitingInputChars > WAITING_INPUT_CHARS) return this.end('unavailable');
    this.speaker.yieldToCaller();
    this.request(
      'turns.create',
      () =>
        this.conversations
          .startTurn(this.call, input)
          .finally(() => (this.waitingInputChars -= input.length)),
      (failure) => {
        // The conversation has ended, and the event that says so is on its way.
        if (failure.code !== 'conflict') this.apologise(failure);
      },
    );
  }

  private cut(cut: Cut): void {
    this.request('conversations.interrupt', () => this.conversations.cut(this.call, cut));
  }

  /** In order, so that the model never answers from words that the caller did not hear. */
  private request(
    operation: string,
    send: () => Promise<void>,
    onFailure?: (failure: Failure) => void,
  ): void {
    if (this.waitingRequests >= WAITING_REQUESTS) return this.end('unavailable');
    this.waitingRequests++;
    const attributes = { 'toolbus.operation': operation, 'toolbus.phone.call_sid': this.call.sid };
    this.requests = this.requests.then(async () => {
      try {
        await this.tracing.inSpan(`phone ${operation}`, { kind: SpanKind.SERVER, attributes }, send);
      } catch (error) {
        const refusal = publicErrorOf(error, this.log);
        this.log.warn({ operation, code: refusal.code }, "A phone call's request was refused");
        onFailure?.(refusal);
      }
      this.waitingRequests--;
    });
  }

  private apologise(failure: Failure | undefined): void {
    if (failure && LASTING_FAILURES.includes(failure.code)) this.end('unavailable');
    else this.speaker.announce(this.settings.error_message);
  }

  private end(handoff: Handoff): void {
    this.handoff ??= handoff;
    this.over.abort();
  }

  /** Twilio does not promise to finish speaking once it is told to end. */
  private async untilSpoken(stopping: AbortSignal): Promise<void> {
    this.speaker.flush();
    const { playlist } = this.speaker;
    while (this.socket.isOpen && !stopping.aborted && playlist.remainingMs > 0) {
      await this.socket.untilMessage(playlist.remainingMs, stopping);
    }
  }
}

const LONGEST_ENTRY = 64;

/** Gathers key presses into one entry, so that a long number is one turn. */
export class Keypad {
  private keys = '';
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly timeoutMs: number,
    private readonly enter: (input: string) => void,
  ) {}

  press(key: string): void {
    this.keys += key;
    clearTimeout(this.timer);
    if (key === '#' || this.keys.length >= LONGEST_ENTRY) this.flush();
    else this.timer = setTimeout(() => this.flush(), this.timeoutMs);
  }

  flush(): void {
    clearTimeout(this.timer);
    if (this.keys !== '') this.enter(`[keypad: ${this.keys}]`);
    this.keys = '';
  }
}
