import fc from 'fast-check';
import { KeyRedaction } from './key-redaction';

const KEY = 'sk-sk-4f9a2c7e';

function streamed(key: string, deltas: string[]): string[] {
  const out: string[] = [];
  const redaction = new KeyRedaction([key], (text) => out.push(text));
  deltas.forEach((delta) => redaction.stream(delta));
  redaction.endStream();
  return out;
}

it('streams all but the key, of which at most three characters show, however the text is split', () => {
  const words = fc.array(fc.constantFrom(KEY, 'sk-', 'sk-sk-4f', 's', ' and '));
  const property = fc.property(words, fc.integer({ min: 1, max: 20 }), (parts, size) => {
    const text = parts.join('');
    const out = streamed(KEY, text.match(new RegExp(`.{1,${size}}`, 'g')) ?? []).join('');
    expect(out).toMatch(new RegExp(`^${text.replaceAll(KEY, '(s|sk|sk-)?\\[redacted\\]')}$`));
  });
  fc.assert(property, { seed: 5, numRuns: 500 });
});

it('delays no ordinary word, and leaves a dummy key alone', () => {
  expect(streamed(KEY, ['Your total is', ' 4'])).toEqual(['Your total is', ' 4']);
  expect(streamed('none', ['none left'])).toEqual(['none left']);
});

it('redacts calls, and a message before cutting it', () => {
  const redaction = new KeyRedaction([KEY], () => undefined);
  const call = {
    type: 'call' as const,
    name: 'note',
    argumentsText: `{"k":"${KEY}"}`,
    providerData: { source: 's', fields: { a: KEY } },
  };
  expect(JSON.stringify(redaction.reply({ parts: [call], responseId: KEY }))).not.toContain(KEY);
  expect(redaction.message('x'.repeat(990) + KEY + 'y')).toBe('x'.repeat(990) + '[redacted]');
});

it('redacts a key that spans two text parts', () => {
  const call = { type: 'call' as const, name: 'note', argumentsText: '{}' };
  const text = (text: string) => ({ type: 'text' as const, text });
  const parts = [text(`Use ${KEY.slice(0, 5)}`), call, text(`${KEY.slice(5)} now`)];
  expect(new KeyRedaction([KEY], () => undefined).reply({ parts }).parts).toEqual([
    text('Use [redacted] now'),
    call,
  ]);
});
