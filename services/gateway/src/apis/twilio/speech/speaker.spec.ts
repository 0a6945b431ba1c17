import fc from 'fast-check';
import { Speaker } from './speaker';

function talkOver(speaker: Speaker, report: string) {
  speaker.interrupt(report);
  speaker.keepOnlyHeard();
}

function listen() {
  const heard: Record<string, string> = {};
  const tokens: string[] = [];
  const goOn = jest.fn();
  const speaker = new Speaker({
    send: (token, last) => void tokens.push(token + (last ? '|' : '')),
    cut: (cut) => void (heard[cut.turn_id] = cut.heard),
    goOn,
  });
  const receive = (name: string, turn_id: string, data: object = {}) =>
    speaker.receive({ name, turn_id, data } as any);
  const begin = (id: string, text: string) => {
    receive('turn.started', id);
    for (const word of text.split(/(?<= )/)) receive('text.delta', id, { text: word });
  };
  const turn = (id: string, output: string) => {
    begin(id, output);
    receive('turn.finished', id, { output });
  };
  return { speaker, heard, goOn, receive, begin, turn, sent: () => tokens.join('') };
}

describe('an interruption', () => {
  test.each([
    ['Well—it’s 9:30, isn’t it?', "well it's 9 30", 'Well—it’s 9:30,'],
    ['Café 🦷 Ålesund is open', 'CAFE alesund', 'Café 🦷 Ålesund'],
    ['明日は九時から開いています。', '明日は九時から', '明日は九時から'],
    ['We have 9:30 on Monday or Friday.', 'We have nine thirty on Monday', 'We have 9:30 on Monday'],
    ['We have 9:30 or ten.', 'We have nine thirty', 'We have'],
    ['Yesterday was full. Yes, today works.', 'Yesterday was full Yes', 'Yesterday was full. Yes,'],
    ['Say no more. No, really.', 'No', 'Say no more. No,'],
    ['Go on, go on, go on.', 'Go on go on', 'Go on, go on,'],
    [
      'See [the map](https://example.com/it) or *call us* now.',
      'See the map or call',
      'See [the map](https://example.com/it) or *call',
    ],
    ['It is **$19** today.', 'It is', 'It is'],
    ['Nothing was heard.', '', ''],
    ['Nothing was heard.', 'zzz', ''],
  ])('of %j reported as %j keeps %j', (output, report, kept) => {
    const { speaker, turn, heard } = listen();
    turn('a', output);
    talkOver(speaker, report);
    expect(heard).toEqual({ a: kept });
  });

  test('keeps exactly the words reported, however they are spread over turns and punctuated', () => {
    const word = fc.constantFrom('a', 'an', 'on', 'no', 'one', 'nine', '9', 'tea', 'Ærø');
    const words = fc.array(fc.tuple(word, fc.constantFrom(' ', ', ', '. ', '\n\n')), {
      minLength: 1,
      maxLength: 8,
    });
    const property = fc.property(fc.array(words, { minLength: 1, maxLength: 4 }), fc.nat(), (turns, at) => {
      const { speaker, turn, heard } = listen();
      const outputs = turns.map((each) => each.flat().join(''));
      outputs.forEach((output, n) => turn(String(n), output));
      const reported = turns
        .flat()
        .slice(0, at % (turns.flat().length + 1))
        .map(([text]) => text);
      talkOver(speaker, reported.join('  ').toUpperCase());
      const kept = outputs.map((output, n) => heard[n] ?? output);
      kept.forEach((text, n) => expect(outputs[n].startsWith(text)).toBe(true));
      expect(kept.join(' ').match(/[\p{L}\p{N}]+/gu) ?? []).toEqual(reported);
    });
    fc.assert(property, { seed: 4, numRuns: 300 });
  });

  test.each([true, false])('is placed in the repetition, not the original (reports: %s)', (hasReports) => {
    const { speaker, turn, heard } = listen();
    turn('a', 'It is on Friday at ten.');
    if (hasReports) speaker.playlist.markPlayed('It is on Friday at ten.');
    speaker.yieldToCaller();
    turn('b', 'It is on Friday at ten.');
    talkOver(speaker, 'It is on Friday');
    expect(heard).toEqual({ b: 'It is on Friday' });
  });

  test('of a filler keeps what came before it, and silences the rest of the turn', () => {
    const { speaker, begin, receive, heard, sent } = listen();
    begin('a', 'Sure.');
    receive('speech', 'a', { text: 'One moment.' });
    receive('text.delta', 'a', { text: '\n\nIt is' });
    talkOver(speaker, 'One');
    receive('text.delta', 'a', { text: ' ready.' });
    expect(heard).toEqual({ a: 'Sure.' });
    delete heard.a;
    receive('turn.finished', 'a', { output: 'Sure.\n\nIt is ready.' });
    expect([heard, sent()]).toEqual([{ a: 'Sure.' }, 'Sure.|One moment.|\nIt is|']);
  });

  test.each(['', 'One', 'One moment'])('of a repeated holding phrase at %j cuts nothing', (report) => {
    const { speaker, receive, heard } = listen();
    receive('turn.started', 'a');
    speaker.breakSilence('One moment.');
    receive('text.delta', 'a', { text: 'One is left. I will order it.' });
    receive('call.started', 'a');
    speaker.breakSilence('One moment.');
    talkOver(speaker, report);
    expect(heard).toEqual({});
  });

  test('of voided text keeps none of the new attempt', () => {
    const { speaker, begin, receive, heard } = listen();
    begin('a', 'It costs about');
    receive('text.reset', 'a', { output: '' });
    receive('text.delta', 'a', { text: 'Ten euros.' });
    talkOver(speaker, 'It costs');
    expect(heard).toEqual({ a: '' });
  });
});

describe('a noise', () => {
  test('has the broken sentence said again, with what came meanwhile, and cuts nothing', () => {
    const { speaker, turn, heard, sent } = listen();
    turn('a', 'Yes. It is **$19.90** a month.');
    speaker.interrupt('Yes It is 19 90 a');
    turn('b', 'It has shipped.');
    const before = sent();
    speaker.resume();
    expect([before, sent().slice(before.length), heard]).toEqual([
      'Yes. It is $19.90 a month.|',
      'It is $19.90 a month.|It has shipped.|',
      {},
    ]);
  });

  test.each([
    [{}, [['a']]],
    [{ workflow: { name: 'book' } }, []],
  ])('stops a running turn at once, and asks for the rest unless it is a workflow: %j', (fields, asked) => {
    const { speaker, begin, receive, heard, goOn } = listen();
    begin('a', 'We close at');
    speaker.interrupt('We close');
    expect(heard).toEqual({ a: 'We close' });
    speaker.resume();
    receive('turn.finished', 'a', { output: 'We close', ...fields });
    expect(goOn.mock.calls).toEqual(asked);
  });

  test('that keeps coming is given in to', () => {
    const { speaker, turn, heard, sent } = listen();
    turn('a', 'We close at six.');
    for (let count = 0; count < 10; count++) {
      speaker.interrupt('We');
      speaker.resume();
    }
    expect([sent(), heard]).toEqual(['We close at six.|'.repeat(6), { a: 'We' }]);
  });
});

test.each([
  ['the last deltas', 'We close ', 'We close at six.|'],
  ['a delta in the middle', 'We close after', 'We close after|at six.|'],
  ['every delta', '', 'We close at six.|'],
])('makes up for losing %s', (_what, streamed, spoken) => {
  const { begin, receive, sent } = listen();
  begin('a', streamed);
  receive('turn.finished', 'a', { output: 'We close at six.' });
  expect(sent()).toBe(spoken);
});

test('speaks a turn that it joined midway once, and whole', () => {
  const { receive, sent } = listen();
  receive('text.delta', 'a', { text: 'at six.' });
  receive('turn.finished', 'a', { output: 'We close at six.' });
  expect(sent()).toBe('We close at six.|');
});

test('has something left to play until the last word is reported', () => {
  const { speaker, turn } = listen();
  turn('a', 'Bye, bye, bye.');
  const isPlaying = ['Bye, ', 'bye, ', 'bye.'].map((chunk) => {
    speaker.playlist.markPlayed(chunk);
    return speaker.playlist.remainingMs > 0;
  });
  expect(isPlaying).toEqual([true, true, false]);
});

test("a workflow's answer is said and kept, although the caller spoke while it ran", () => {
  const { speaker, receive, heard, sent } = listen();
  receive('turn.started', 'a');
  speaker.yieldToCaller();
  delete heard.a;
  receive('text.delta', 'a', { text: 'Booked.' });
  receive('turn.finished', 'a', { output: 'Booked.', workflow: { name: 'book' } });
  expect([sent(), heard]).toEqual(['Booked.|', {}]);
});
