import { EventEmitter } from 'node:events';
import fc from 'fast-check';
import { PHONE_LINE_DEFAULTS as DEFAULTS, ToolbusError } from '#contracts';
import { type Gate, gate } from '#testing';
import { RelaySession } from './relay-session';

const TICK_MS = 100;

interface Voice {
  letterMs: number;
  /** It plays a text only once that is whole. */
  waitsForLast: boolean;
  reports: boolean;
}

beforeEach(() => void jest.useFakeTimers());
afterEach(() => void jest.useRealTimers());

/** A session between a Twilio that plays text on the fake clock, and an orchestrator that the test speaks for. */
function ring(
  line: object = {},
  voice: Voice = { letterMs: 70, waitsForLast: true, reports: false },
  { after = 0, pending = [] as string[], following = undefined as Gate | undefined } = {},
) {
  const call = { texts: [] as string[], inputs: [] as string[], longestSilenceMs: 0, handoff: '', heard: '' };
  let [utterance, held, queue, playing, played] = ['', '', [] as string[], '', ''];
  let [playsUntil, soundAt, isVoiceOn, eventId] = [0, Date.now(), false, 0];
  let sink: (event: object) => void;
  let stopEvents: (error?: Error) => void;

  const socket = Object.assign(new EventEmitter(), {
    ping() {},
    terminate() {},
    send(json: string) {
      const { type, token, last, handoffData } = JSON.parse(json);
      if (type === 'end') return void ((call.handoff = handoffData), socket.emit('close'));
      utterance += token;
      held += token;
      if (last) call.texts.push(utterance);
      if (last) utterance = '';
      if (last || !voice.waitsForLast) queue.push(...(held.match(/[^\p{L}]*\p{L}+/gu) ?? []));
      if (last || !voice.waitsForLast) held = '';
    },
  });
  const tell = (message: object) => socket.emit('message', Buffer.from(JSON.stringify(message)));
  const report = (name: string, value: string) => voice.reports && tell({ type: 'info', name, value });
  const play = () => {
    if (Date.now() >= playsUntil) {
      if (playing) report('tokensPlayed', playing);
      played += playing;
      call.heard += playing;
      playing = queue.shift() ?? '';
      playsUntil = Date.now() + playing.replace(/\P{L}/gu, '').length * voice.letterMs;
      if (isVoiceOn !== (playing !== '')) report('agentSpeaking', playing ? 'on' : 'off');
      isVoiceOn = playing !== '';
    }
    if (playing) soundAt = Date.now();
    call.longestSilenceMs = Math.max(call.longestSilenceMs, Date.now() - soundAt);
  };
  const makeSound = () => {
    soundAt = Date.now();
    if (!playing && queue.length === 0) return;
    const utteranceUntilInterrupt = played;
    [held, queue, playing, played, playsUntil, isVoiceOn] = ['', [], '', '', 0, false];
    tell({ type: 'interrupt', utteranceUntilInterrupt });
  };

  const conversations = {
    read: async () => ({ last_event_id: after }),
    awaitsApproval: async (_call: unknown, id: string) => pending.includes(id),
    cut: async () => undefined,
    startTurn: async (_call: unknown, input: string) => `turn ${call.inputs.push(input)}`,
    follow: async (_call: unknown, _after: number, signal: AbortSignal) => {
      await following?.wait();
      return {
        pipeTo: (given: typeof sink) =>
          new Promise<void>((resolve, reject) => {
            sink = given;
            stopEvents = reject;
            signal.addEventListener('abort', () => resolve());
          }),
      };
    },
  };
  const tracing = { inSpan: (_name: string, _options: object, work: () => unknown) => work() };
  const lifecycle = { stopping: new AbortController().signal, draining: true };
  const session = new RelaySession(
    socket as any,
    { sid: 'CA1', line } as any,
    conversations as any,
    tracing as any,
    console as any,
  );
  void session.serve(lifecycle as any);
  tell({ type: 'setup', callSid: 'CA1', customParameters: { after: String(after) } });

  return Object.assign(call, {
    tell,
    drain: () => stopEvents(new ToolbusError('unavailable', 'Draining.')),
    /** An event of the newest turn. */
    emit(name: string, data: object = {}) {
      const id = name === 'text.delta' ? {} : { id: ++eventId };
      if (!call.handoff) sink({ ...id, name, turn_id: `turn ${call.inputs.length}`, data });
    },
    say(voicePrompt: string, last = true) {
      makeSound();
      tell({ type: 'prompt', voicePrompt, last });
    },
    cough() {
      if (playing) makeSound();
    },
    async pass(ms: number) {
      await jest.advanceTimersByTimeAsync(0);
      for (let passed = 0; passed < ms && !call.handoff; passed += TICK_MS) {
        jest.advanceTimersByTime(TICK_MS);
        for (let step = 0; step < 8; step++) await Promise.resolve();
        play();
      }
    },
  });
}

test('at the default settings no silence passes 10 s, whatever the agent and the caller do', async () => {
  const text = fc.constantFrom(
    'We close at',
    ' six. ',
    '[the map](http',
    '🎉',
    '...',
    '**',
    'A long answer goes on. '.repeat(12),
  );
  const action = fc.oneof(
    fc.record({ type: fc.constant('write'), text }),
    fc.record({
      type: fc.constant('finish'),
      text: fc.constantFrom('answer', 'silent', 'length', 'refusal', 'failed', 'end_call'),
    }),
    fc.record({
      type: fc.constantFrom('say', 'cough', 'call', 'approval', 'result', 'retry', 'mumble'),
      text: fc.constant(''),
    }),
  );
  const pause = fc.oneof(fc.nat(3000), fc.nat(8000), fc.nat(30_000));
  const voices = fc.record({
    letterMs: fc.integer({ min: 55, max: 100 }),
    waitsForLast: fc.boolean(),
    reports: fc.boolean(),
  });
  const steps = fc.array(fc.tuple(action, pause), { minLength: 5, maxLength: 25 });
  const property = fc.asyncProperty(voices, steps, async (voice, steps) => {
    jest.clearAllTimers();
    const call = ring({}, voice);
    await call.pass(0);
    const calls: string[] = [];
    let output: string | undefined;
    const finish = (reason: string) => {
      const end = reason === 'failed' ? { status: 'failed' } : { stop_reason: reason };
      if (output !== undefined) call.emit('turn.finished', { output, ...end });
      output = undefined;
    };
    let startedCount = 0;
    const start = () => {
      if (output !== undefined) return;
      if (startedCount === call.inputs.length) call.inputs.push('a result');
      startedCount = call.inputs.length;
      call.emit('turn.started');
      output = '';
    };
    for (const [n, [{ type, text }, pauseMs]] of steps.entries()) {
      if (['write', 'call', 'approval', 'retry'].includes(type)) start();
      if (type === 'write') call.emit('text.delta', { text });
      if (type === 'write') output += text;
      if (type === 'retry') call.emit('text.reset', { output: (output = '') });
      if (type === 'call' || type === 'approval')
        call.emit('call.started', { id: calls[calls.push(`call ${n}`) - 1] });
      if (type === 'approval') call.emit('call.awaiting_approval', { id: `nested ${n}` });
      if (type === 'result') call.emit('call.finished', { id: calls.shift() });
      if (type === 'finish' || type === 'say') finish(text || 'interrupted');
      if (type === 'say' || type === 'mumble') call.say('Hello', type === 'say');
      if (type === 'cough') call.cough();
      await call.pass(pauseMs);
    }
    await call.pass(40_000);
    expect(call.longestSilenceMs).toBeLessThanOrEqual(10_000);
  });
  await fc.assert(property, { seed: 14, numRuns: 150 });
});

test('a silent caller is reminded, and then hung up on', async () => {
  const call = ring();
  await call.pass(60_000);
  const { reminder_message: reminder, goodbye_message: goodbye } = DEFAULTS;
  expect([call.texts, call.handoff, call.inputs]).toEqual([
    [reminder, reminder, reminder, goodbye],
    'silence',
    [],
  ]);
});

test.each([
  [{ max_reminders: 1, hang_up_after_ms: 60_000 }, 59_000, 1],
  [{ max_reminders: 9, hang_up_after_ms: 10_000 }, 9000, 1],
  [{ max_reminders: 0 }, 6000, 0],
])('with %j the goodbye comes just after %i ms, and words call it off', async (line, beforeMs, reminders) => {
  const call = ring(line);
  await call.pass(beforeMs);
  expect(call.texts).toHaveLength(reminders);
  await call.pass(2000);
  expect(call.texts.at(-1)).toBe(DEFAULTS.goodbye_message);
  call.say('Wait!');
  await call.pass(30_000);
  expect([call.handoff, call.inputs]).toEqual(['', ['Wait!']]);
});

test.each([
  ['partial transcripts', { type: 'prompt', voicePrompt: 'So', last: false }, 2000],
  ["Twilio's report of a voice", { type: 'info', name: 'clientSpeaking', value: 'on' }, 20_000],
  ['keys', { type: 'dtmf', digit: '1' }, 1500],
])('a caller is not talked over during %s', async (_what, message, everyMs) => {
  const call = ring();
  await call.pass(6000);
  for (let passed = 0; passed < 20_000; passed += everyMs) {
    call.tell(message);
    await call.pass(everyMs);
  }
  expect(call.texts).toEqual([]);
});

test('text without a letter does not pass for speech, and a phrase without one keeps its pace', async () => {
  const call = ring({ hold_repeat_message: '♪' });
  await call.pass(0);
  call.emit('turn.started');
  for (let second = 0; second < 20; second++) {
    call.emit('text.delta', { text: '.' });
    await call.pass(1000);
  }
  expect(call.texts.filter((text) => !text.startsWith('.'))).toEqual([DEFAULTS.hold_message, '♪', '♪']);
});

test('a reminder waits for a long answer to be played', async () => {
  const call = ring({}, { letterMs: 100, waitsForLast: true, reports: true });
  await call.pass(0);
  call.emit('turn.finished', { output: 'Abcdefghij '.repeat(60), stop_reason: 'answer' });
  await call.pass(66_000);
  expect(call.texts).toHaveLength(1);
  await call.pass(2000);
  expect(call.texts.at(-1)).toBe(DEFAULTS.reminder_message);
});

test('approvals are announced once, and a caller is held for no longer than max_hold_ms', async () => {
  const call = ring({ max_hold_ms: 20_000 });
  await call.pass(0);
  call.emit('call.started', { id: 'flow' });
  for (const id of ['a', 'a', 'b']) {
    call.emit('call.awaiting_approval', { id });
    await call.pass(500);
  }
  await call.pass(40_000);
  const { approval_message: approval, hold_repeat_message: repeat } = DEFAULTS;
  expect([call.texts, call.handoff]).toEqual([[approval, repeat, repeat], 'unavailable']);
});

test('a call that awaits a connection holds the caller, and its link is never spoken', async () => {
  const call = ring({ max_hold_ms: 20_000 });
  await call.pass(0);
  call.emit('call.started', { id: 'a' });
  call.emit('call.awaiting_connection', { id: 'a', connect_url: 'https://bus.example/connect/1' });
  await call.pass(40_000);
  expect([new Set(call.texts), call.handoff]).toEqual([
    new Set([DEFAULTS.hold_message, DEFAULTS.hold_repeat_message]),
    'unavailable',
  ]);
  expect(call.longestSilenceMs).toBeLessThanOrEqual(10_000);
});

test.each([
  [500, []],
  [6000, [DEFAULTS.reminder_message]],
])('a call that moves after %i ms of silence first hears %j', async (silenceMs, texts) => {
  const call = ring();
  await call.pass(silenceMs);
  call.drain();
  await call.pass(10_000);
  expect([call.texts, call.handoff]).toEqual([texts, 'moving:0']);
});

describe.each([55, 100])('at %i ms a letter, and with no reports of playback', (letterMs) => {
  const words = 'Thank you for calling us today. '.repeat(30).trim();

  test.each(['end_call', 'transfer_call'])(
    'long last words before %s leave no long silence',
    async (stop_reason) => {
      const call = ring({}, { letterMs, waitsForLast: true, reports: false });
      await call.pass(0);
      call.emit('turn.finished', { output: words, stop_reason });
      await call.pass(120_000);
      expect([call.handoff, call.heard.match(/today/g)?.length]).toEqual(['ended', 30]);
      expect(call.longestSilenceMs).toBeLessThanOrEqual(8000);
    },
  );

  test('a move after a long answer leaves the next session time to speak', async () => {
    const call = ring({}, { letterMs, waitsForLast: true, reports: false });
    await call.pass(0);
    call.emit('turn.finished', { output: words, stop_reason: 'answer' });
    call.drain();
    await call.pass(120_000);
    expect([call.handoff, call.texts.at(-1)]).toEqual(['moving:1', DEFAULTS.reminder_message]);
    expect(call.longestSilenceMs).toBeLessThanOrEqual(8000);
  });
});

test.each([
  [true, 'Thank you for calling us today. '.repeat(30).trim()],
  [false, 'Thank you for calling us today, and have a pleasant evening. Goodbye.'],
])('nothing follows last words that are reported (%s) or short', async (reports, output) => {
  const call = ring({}, { letterMs: 70, waitsForLast: true, reports });
  await call.pass(0);
  call.emit('turn.finished', { output, stop_reason: 'end_call' });
  await call.pass(120_000);
  expect([call.handoff, call.texts]).toEqual(['ended', [output]]);
});

test('a caller who awaits an approver is not taken for a silent one', async () => {
  const call = ring({ hang_up_after_ms: 10_000 });
  await call.pass(0);
  call.emit('call.started', { id: 'a' });
  call.emit('call.awaiting_approval', { id: 'a' });
  await call.pass(300_000);
  expect([new Set(call.texts), call.handoff, call.inputs]).toEqual([
    new Set([DEFAULTS.approval_message, DEFAULTS.hold_repeat_message]),
    '',
    [],
  ]);
});

test.each([
  [['a'], [DEFAULTS.approval_message]],
  [[], []],
])(
  'where an approval began before the session and %j await one still, it says %j',
  async (pending, texts) => {
    const call = ring({}, undefined, { after: 2, pending });
    await call.pass(0);
    call.emit('call.started', { id: 'a' });
    call.emit('call.awaiting_approval', { id: 'a' });
    await call.pass(1000);
    expect(call.texts).toEqual(texts);
  },
);

test('words that were voided do not pass for an answer', async () => {
  const call = ring();
  await call.pass(0);
  call.emit('turn.started');
  call.emit('text.delta', { text: 'It is' });
  call.emit('text.reset', { output: '' });
  call.emit('turn.finished', { output: '', stop_reason: 'refusal' });
  expect(call.texts).toEqual(['It is', DEFAULTS.error_message]);
});

test('no turn starts before its events are followed', async () => {
  const following = gate();
  const call = ring({}, undefined, { following });
  call.say('Hello');
  await call.pass(1000);
  expect(call.inputs).toEqual([]);
  following.open();
  await call.pass(0);
  expect(call.inputs).toEqual(['Hello']);
});
