import { InsertBudget } from '#placeholders';
import { costMicros } from '../generation/usage';
import { textOfParts } from '../messages/message';
import { systemPrompt } from './instructions';
import { withSteadyTime } from './prompt-time';
import { expectedOutputTokens } from './token-estimate';

test('a cost is exact where a double would round', () => {
  const price = { input_micros_per_million_tokens: 9_000_000_000_001, output_micros_per_million_tokens: 0 };
  expect(costMicros(price, { input_tokens: 1_000_001, output_tokens: 5 })).toBe(9_000_009_000_002);
  expect(costMicros(undefined, { input_tokens: 1, output_tokens: 1 })).toBe(0);
});

test('cached input has its own prices, which default to that of other input', () => {
  const plain = { input_micros_per_million_tokens: 3_000_000, output_micros_per_million_tokens: 15_000_000 };
  const cached = {
    cache_read_micros_per_million_tokens: 300_000,
    cache_write_micros_per_million_tokens: 3_750_000,
  };
  const tokens = {
    input_tokens: 101_010,
    cache_read_tokens: 100_000,
    cache_write_tokens: 1000,
    output_tokens: 2,
  };
  expect(costMicros({ ...plain, ...cached }, tokens)).toBe(30_000 + 3750 + 30 + 30);
  expect(costMicros(plain, tokens)).toBe(303_030 + 30);
});

describe('the time in a prompt', () => {
  const setup: any = { agent: { prompt: 'It is {system.time}.' }, tools: [], states: [] };
  const at = (time) => new Date(`2027-01-04T${time}Z`);
  const said = (role, time): any => ({
    role,
    parts: [{ type: 'text', text: role }],
    createdAt: at(time).toISOString(),
  });
  const describe = (time) => time.toISOString().slice(11, 16);
  const timed = (history, now, given = setup, isUndated = false) => {
    const { promptTime, messages } = withSteadyTime(given, history, { now: at(now), isUndated, describe });
    return [describe(promptTime), ...messages.map(({ parts }) => textOfParts(parts))];
  };
  const history = [said('user', '09:01:10'), said('assistant', '09:01:12'), said('user', '09:07:00')];

  test('stays for a quarter of an hour, while notes that stay too tell how it moves on', () => {
    expect(timed(history.slice(0, 1), '09:01:11')).toEqual(['09:01', 'user']);
    const second = ['09:01', 'user', 'assistant', 'user', 'It is now 09:07.'];
    expect(timed(history, '09:07:00')).toEqual(second);
    const longer = [...history, said('assistant', '09:07:02'), said('user', '09:07:30')];
    expect(timed(longer, '09:07:30')).toEqual([...second, 'assistant', 'user']);
    expect(timed([...history, said('user', '09:16:00')], '09:16:01')).toEqual([
      '09:16',
      'user',
      'assistant',
      'user',
      'user',
    ]);
  });

  test("comes last for a client's own history, and is not told where no prompt names it", () => {
    expect(timed(history, '09:07:00', setup, true)).toEqual([
      '09:00',
      'user',
      'assistant',
      'user',
      'It is now 09:07.',
    ]);
    const plain = { ...setup, agent: { prompt: '{system.calendar}' } };
    expect(timed(history, '09:07:00', plain)).toEqual(['09:07', 'user', 'assistant', 'user']);
  });
});

test('the reply of one request is never expected to take most of a monthly limit', () => {
  const model: any = { options: { max_tokens: 100_000 } };
  expect(expectedOutputTokens(model, { tokens_per_month: 1000 })).toBe(250);
  expect(expectedOutputTokens({} as any, {})).toBe(256);
});

test.each(
  [
    ['Use @a.b-.', 'Use a.b-.'],
    ['Use @a.b.', 'Use a.b.'],
    ['Use @a--, @a.c or desk@a.b', 'Use a--, @a.c or desk@a.b'],
    [`@a${'-'.repeat(300_000)}`, `a${'-'.repeat(300_000)}`],
  ].map(([prompt, expected]) => [prompt.slice(0, 30), prompt, expected]),
)('a mention names the longest tool that only punctuation follows: %s', (_, prompt, expected) => {
  const tools = ['a', 'a.b', 'a.b-'].map((name) => ({ name, parameters: {} }));
  const setup: any = { agent: { prompt }, tools, states: [], handoffs: [] };
  expect(systemPrompt(setup, { provider: 'scripted' } as any, null, {}, new InsertBudget())).toBe(expected);
});
