import fc from 'fast-check';
import { InsertBudget } from '#placeholders';
import { costMicros } from '../generation/usage';
import { retryDelayMs } from '../machine/retry-delay';
import { systemPrompt } from './instructions';
import { trimToFit } from './model-history';
import { expectedOutputTokens, messageTokens } from './token-estimate';

describe('trimToFit', () => {
  const exchange = fc.record({ size: fc.nat(200), calls: fc.nat(3), hasNote: fc.boolean() });
  const messagesOf = ({ size, calls, hasNote }): any[] => {
    const ids = Array.from({ length: calls }, (_, at) => `call ${at}`);
    const asked = {
      role: 'assistant',
      parts: ids.map((id) => ({ type: 'call', id, name: 'a', arguments: {} })),
    };
    return [
      { role: 'user', parts: [{ type: 'text', text: 'x'.repeat(size) }] },
      ...(calls > 0
        ? [asked, ...ids.map((call_id) => ({ role: 'tool', call_id, parts: [{ type: 'text', text: 'ok' }] }))]
        : []),
      { role: 'assistant', parts: [{ type: 'text', text: 'Done.' }] },
      ...(hasNote ? [{ role: 'system', parts: [{ type: 'text', text: 'Note' }] }] : []),
    ];
  };

  test('keeps the most whole exchanges that fit, at least one, and every system message', () => {
    const property = fc.property(fc.array(exchange, { minLength: 1 }), fc.nat(400), (shapes, tokens) => {
      const exchanges = shapes.map(messagesOf);
      const candidates = exchanges.map((_, dropped) =>
        exchanges.flatMap((messages, at) =>
          messages.filter(({ role }) => at >= dropped || role === 'system'),
        ),
      );
      const fits = (messages) => messages.reduce((sum, message) => sum + messageTokens(message), 0) <= tokens;
      expect(trimToFit(exchanges.flat(), tokens)).toEqual(candidates.find(fits) ?? candidates.at(-1));
    });
    fc.assert(property, { seed: 7 });
  });

  test('leaves out a message that was too long to be answered, and keeps a result that is unread', () => {
    const history: any[] = [
      { role: 'user', parts: [{ type: 'text', text: 'x'.repeat(4000) }] },
      { role: 'late_result', parts: [{ type: 'text', text: 'Booked' }] },
      { role: 'user', parts: [{ type: 'text', text: 'Well?' }] },
    ];
    expect(trimToFit(history, 1)).toEqual(history.slice(1));
    expect(trimToFit([history[0], history[2]], 100)).toEqual([history[2]]);
  });
});

test('a cost is exact where a double would round', () => {
  const price = { input_micros_per_million_tokens: 9_000_000_000_001, output_micros_per_million_tokens: 0 };
  expect(costMicros(price, { input_tokens: 1_000_001, output_tokens: 5 })).toBe(9_000_009_000_002);
  expect(costMicros(undefined, { input_tokens: 1, output_tokens: 1 })).toBe(0);
});

test('a retry waits for Retry-After, unless that is too long for a conversation', () => {
  const failure = { code: 'model_unavailable', message: '', retryable: true, started: false };
  expect([1, 2, 3, 4].map((attempts) => retryDelayMs(failure, attempts, 1))).toEqual([
    250,
    500,
    1000,
    undefined,
  ]);
  expect(retryDelayMs({ ...failure, retryAfterMs: 7000 }, 1, 0)).toBe(7000);
  expect(retryDelayMs({ ...failure, retryAfterMs: 31_000 }, 1, 0)).toBeUndefined();
  expect(retryDelayMs({ ...failure, retryable: false }, 1, 0)).toBeUndefined();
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
  expect(systemPrompt(setup, null, {}, new InsertBudget())).toBe(expected);
});
