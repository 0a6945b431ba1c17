import fc from 'fast-check';
import { CONNECTION_LOST, EMPTY_LOG, withEvent } from './event-log';
import { exchangesOf } from './exchanges';

const turn = (fields = {}) => ({ id: 't', status: 'running', output: '', created_at: '1', ...fields });
const started = { name: 'turn.started', data: turn() };
const finished = (output) => ({
  name: 'turn.finished',
  data: turn({ status: 'completed', output, finished_at: '2' }),
});
const delta = (text) => ({ name: 'text.delta', data: { text } });
const call = (id, fields = {}) => ({ name: 'call.started', data: { id, tool: id, ...fields } });
const message = (role, content, ...ids): any => ({
  role,
  content,
  turn_id: 't',
  created_at: '1',
  tool_calls: ids.map((id) => ({ id, name: id, arguments: {} })),
});

function stepsOf(events: any[], messages: any[] = []): any[] {
  return exchangesOf(events.reduce(withEvent, EMPTY_LOG), messages).flatMap(({ steps }) => steps);
}
const shown = (events, messages?) =>
  stepsOf(events, messages).map((step) => step.text ?? `<${step.call?.id ?? step.tool ?? step.state}>`);

test('a finished turn reads the same whichever deltas were missed', () => {
  const words = fc.array(fc.constantFrom('One.', 'Two ', 'a\n\nb'), { maxLength: 3 });
  const replies = fc.array(words, { minLength: 1, maxLength: 4 });
  const property = fc.property(replies, fc.infiniteStream(fc.boolean()), (all, isMissed) => {
    const events: any[] = [started];
    const messages = [message('user', 'Hello')];
    const expected = ['Hello'];
    let output = '';
    all.forEach((pieces, index) => {
      pieces.forEach((piece, place) => {
        const text = (place === 0 && output ? '\n\n' : '') + piece;
        output += text;
        events.push(isMissed.next().value ? CONNECTION_LOST : delta(text));
      });
      const ids = index < all.length - 1 ? [`c${index}`] : [];
      events.push(...ids.map((id) => call(id)));
      messages.push(message('assistant', pieces.join(''), ...ids));
      expected.push(...[pieces.join('')].filter(Boolean), ...ids.map((id) => `<${id}>`));
    });
    expect(shown([...events, finished(output)], messages)).toEqual(expected);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('calls stand in the streamed text before any message has been read', () => {
  expect(shown([started, delta('Wait.'), call('a'), delta('\n\nDone')])).toEqual(['Wait.', '<a>', 'Done']);
});

test('a gap is marked, and a reset voids an attempt', () => {
  expect(shown([started, delta('One'), CONNECTION_LOST, delta('three')])).toEqual(['One … three']);
  const reset = { name: 'text.reset', data: { output: '' } };
  expect(shown([started, delta('Wrong'), reset, delta('Right')])).toEqual(['Right']);
});

test('the words of a turn that began before the page are marked as missed', () => {
  const replayed = { ...started, isReplayed: true };
  expect(shown([replayed])).toEqual(['…']);
  expect(shown([replayed, delta('three')])).toEqual([' … three']);
  expect(shown([replayed, call('a'), delta('Done')])).toEqual(['<a>', 'Done']);
});

test('after a reload in mid-turn, stored replies come before new deltas', () => {
  const messages = [message('assistant', 'Wait.', 'a')];
  expect(shown([started, call('a'), delta('\n\nDone')], messages)).toEqual(['Wait.', '<a>', 'Done']);
});

test('only the exact text of a result counts as that result', () => {
  const text = '![map](http://maps/1)';
  const output = `![x](http://else/1)\n\n${text}\n\nAnd ${text}`;
  const steps = stepsOf([started, call('a', { text }), finished(output)]).slice(1);
  expect(steps.map((step) => [step.text, step.resultOf?.id])).toEqual([
    ['![x](http://else/1)', undefined],
    [text, 'a'],
    [`And ${text}`, undefined],
  ]);
});

test("a fork's history comes before its own turns", () => {
  const copied = [message('user', 'Old'), message('assistant', '', 'find', 'transition_to_pay')];
  const messages = [
    ...copied.map((each) => ({ ...each, turn_id: 'parent', created_at: '0' })),
    message('user', 'New'),
  ];
  expect(shown([started], messages)).toEqual(['Old', '<find>', '<pay>', 'New']);
});
