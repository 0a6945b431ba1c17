import type { WebSocket } from '@fastify/websocket';
import { SpanKind } from '@opentelemetry/api';
import { type ConversationEvent, type Failure, PHONE_LINE_DEFAULTS, type Turn } from '#contracts';
import type { Lifecycle } from '#runtime';
import type { Log, Tracing } from '#telemetry';
import { publicErrorOf } from '../../requests/api-request';
import { ConversationActivity } from './conversation-activity';
import type { PhoneCall } from './phone-call';
import type { PhoneConversations } from './phone-conversations';
import { type Handoff, type Incoming, type Resumption, resumptionIn } from './relay-protocol';
import { RelaySocket } from './relay-socket';
import { SilenceWatch } from './silence-watch';
import { type Cut, Speaker } from './speech/speaker';

const WAITING_REQUESTS = 100;
/** Far more than a caller can say while the requests before are answered. */
const WAITING_INPUT_CHARS = 256 * 1024;
/** Asking the caller to try again would not help after these. */
const LASTING_FAILURES = ['budget_exceeded', 'not_found'];
/** After these the caller expects to have heard something. */
const ANSWERED: Turn['stop_reason'][] = ['answer', 'length', 'refusal'];
/** About as long as a holding phrase takes to say. */
const PHRASE_MS = 2000;
const GO_ON = '[a noise interrupted you and the caller said nothing: go on from where you stopped]';

/** One WebSocket of a call: the caller's words become turns, and the conversation's events become speech. */
export class RelaySession {
  private readonly socket: RelaySocket;
  private readonly speaker: Speaker;
  private readonly keypad: Keypad;
  private readonly activity = new ConversationActivity();
  private readonly watch: SilenceWatch;
  private readonly settings;
  private readonly over = new AbortController();
  private handoff?: Handoff;
  private lastEventId?: number;
  private allowRequests!: () => void;
  /** A turn that began before its events were followed would not be streamed, or would pass for one already spoken. */
  private requests = new Promise<void>((resolve) => (this.allowRequests = resolve));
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
    this.socket = new RelaySocket(socket, call.sid, (message) => {
      this.receive(message);
      this.watch.review();
    });
    this.keypad = new Keypad(this.settings.keypad_timeout_ms, (input) => this.answer(input));
    this.speaker = new Speaker({
      send: (token, last) => this.socket.send({ type: 'text', token, last }),
      cut: (cut) => this.cut(cut),
      goOn: (turnId) => this.goOn(turnId),
    });
    this.watch = new SilenceWatch(this.settings, this.speaker, this.activity, (handoff) => this.end(handoff));
  }

  async serve(lifecycle: Lifecycle): Promise<void> {
    void this.socket.closed.then(() => this.over.abort());
    const setup = await this.socket.setup;
    if (setup) {
      const handoffData = await this.relayEvents(resumptionIn(setup.customParameters), lifecycle);
      this.watch.stop();
      this.speaker.keepOnlyHeard();
      await this.untilSpoken(lifecycle.stopping);
      if (handoffData.startsWith('moving')) {
        this.watch.speakBeforeMove();
        await this.untilSpoken(lifecycle.stopping);
      }
      this.socket.send({ type: 'end', handoffData });
    }
    await this.socket.finish();
    this.speaker.keepOnlyHeard();
    this.keypad.flush();
    this.allowRequests();
    await this.requests;
  }

  private async relayEvents({ after, wasCut }: Resumption, lifecycle: Lifecycle): Promise<Handoff> {
    this.lastEventId = after;
    const endRequest = this.activity.beginRequest();
    if (wasCut) this.speaker.announce(this.settings.error_message);
    this.watch.start();
    try {
      const { opening_turn_id, last_event_id, status } = await this.conversations.read(this.call);
      if (after === undefined && status === 'ended') return (this.handoff ??= 'ended');
      this.speaker.openingTurnId = opening_turn_id;
      this.lastEventId ??= last_event_id;
      // From the first event, since those that an earlier session spoke show what is still running.
      const events = await this.conversations.follow(this.call, 0, this.over.signal);
      this.allowRequests();
      if (last_event_id === 0) endRequest();
      this.watch.review();
      await events.pipeTo((event) => {
        this.activity.receive(event);
        if ('id' in event && event.id === last_event_id) endRequest();
        if (!('id' in event) || event.id > this.lastEventId!) this.relay(event);
        else if (event.name === 'call.awaiting_approval') void this.recallApproval(event.data.id as string);
        this.watch.review();
      });
    } catch (error) {
      const { code } = publicErrorOf(error, this.log);
      const canMove = lifecycle.draining && this.lastEventId !== undefined;
      if (code === 'unavailable' && canMove) this.handoff ??= `moving:${this.lastEventId!}`;
    }
    return (this.handoff ??= 'unavailable');
  }

  private relay(event: ConversationEvent): void {
    if ('id' in event) this.lastEventId = event.id;
    this.speaker.receive(event);
    if (event.name === 'call.awaiting_approval') this.watch.noteApproval(event.data.id as string);
    if (event.name !== 'turn.finished') return;
    const { status, stop_reason, error } = event.data as unknown as Turn;
    // `conversation.ended` comes before the turn's end, which may still bring words to say.
    if (stop_reason === 'end_call' || stop_reason === 'transfer_call') this.end('ended');
    else if (status === 'failed' || stop_reason === 'max_steps') this.apologise(error);
    else if (ANSWERED.includes(stop_reason) && this.speaker.wasSpeechless(event.turn_id))
      this.apologise(error);
  }

  /** An earlier session may not have got to announce it. No event tells of a decision, so the executor is asked. */
  private async recallApproval(id: string): Promise<void> {
    const isPending = await this.conversations
      .awaitsApproval(this.call, id, this.over.signal)
      .catch(() => false);
    if (isPending) this.watch.noteApproval(id);
    this.watch.review();
  }

  private receive(message: Incoming): void {
    switch (message.type) {
      case 'interrupt':
        this.watch.noteInterruption();
        return this.speaker.interrupt(message.utteranceUntilInterrupt ?? '');
      case 'info':
        if (message.name === 'tokensPlayed') return this.speaker.playlist.markPlayed(message.value);
        if (message.name === 'agentSpeaking')
          return this.speaker.playlist.markPlaying(message.value === 'on');
        return this.watch.noteVoice(message.value === 'on');
      case 'dtmf':
        this.watch.noteKey();
        return this.keypad.press(message.digit);
      case 'error':
        return this.log.warn({ twilio_error: message.description }, 'Twilio reported an error');
      case 'prompt':
        if (message.voicePrompt.trim() === '') return;
        if (message.last === false) return this.watch.noteSound();
        this.keypad.flush();
        return this.answer(message.voicePrompt.trim());
      case 'setup':
    }
  }

  private answer(input: string): void {
    // While the call moves to another replica, that one will speak the answer.
    if (this.handoff && !this.handoff.startsWith('moving')) return;
    this.watch.noteWords();
    this.speaker.yieldToCaller();
    this.startTurn(input);
    this.watch.review();
  }

  /** The result of a call that the stopped turn had made starts a turn by itself. */
  private goOn(stoppedTurnId: string): void {
    if (!this.activity.hasOpenCall(stoppedTurnId)) this.startTurn(GO_ON);
  }

  private startTurn(input: string): void {
    this.waitingInputChars += input.length;
    if (this.waitingInputChars > WAITING_INPUT_CHARS) return this.end('unavailable');
    const endRequest = this.activity.beginRequest();
    this.request(
      'turns.create',
      async () => {
        try {
          this.activity.expectTurn(await this.conversations.startTurn(this.call, input));
        } finally {
          this.waitingInputChars -= input.length;
          endRequest();
        }
      },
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
      this.watch.review();
    });
  }

  private apologise(failure: Failure | undefined): void {
    if (failure && LASTING_FAILURES.includes(failure.code)) this.end('unavailable');
    else this.speaker.announce(this.settings.error_message);
  }

  private end(handoff: Handoff): void {
    this.handoff ??= handoff;
    this.watch.stop();
    this.over.abort();
  }

  /**
   * Twilio does not promise to finish speaking once it is told to end. Where it does not report how far it has got,
   * the wait can outlast long words by far, so it is filled with phrases that may be cut off.
   */
  private async untilSpoken(stopping: AbortSignal): Promise<void> {
    this.speaker.flush();
    const { playlist } = this.speaker;
    const { hold_repeat_ms, hold_repeat_message } = this.settings;
    let filledAt = 0;
    while (this.socket.isOpen && !stopping.aborted && playlist.remainingMs > 0) {
      const untilFillMs = Math.max(playlist.quietAt, filledAt) + hold_repeat_ms - Date.now();
      if (playlist.remainingMs < PHRASE_MS) await this.socket.untilMessage(playlist.remainingMs, stopping);
      else if (untilFillMs > 0)
        await this.socket.untilMessage(Math.min(untilFillMs, playlist.remainingMs), stopping);
      else {
        this.socket.send({ type: 'text', token: hold_repeat_message, last: true });
        filledAt = Date.now();
      }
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
