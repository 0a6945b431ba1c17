import fc from 'fast-check';
import { codePromptOf, codeResultOf } from './code-writing';

const F = '```';

test.each([
  [`Here:\r\n${F}Python\r\na = 1\r\n${F}\r\nIt sets a.`, 'a = 1', 'python', 'Here:\n\nIt sets a.'],
  [`${F}sh\nls\n${F}\n${F}js\nlet a = 1;\n${F}`, 'let a = 1;', 'js', `${F}sh\nls\n${F}`],
  [`${F}md\n${F}js\na\n${F}\n${F}`, `${F}js\na\n${F}`, 'md', ''],
  [`1. Use:\n  ~~~\n  if a:\n    b\n  ~~~`, 'if a:\n  b', 'sql', '1. Use:'],
  ['SELECT 1;', 'SELECT 1;', 'sql', ''],
])('%j is split into its parts', (answer, code, language, explanation) => {
  expect(codeResultOf(answer, 'SQL')).toEqual({ kind: 'succeeded', output: { code, language, explanation } });
});

test.each([
  [`${F}js\nlet a =`, 'length', 'middle of the code'],
  [`${F}js\n${F}\nDone.`, 'invalid_answer', 'no code'],
  ['', 'invalid_answer', 'no code'],
  ['CANNOT: No table is named.', 'invalid_answer', 'No table is named.'],
])('%j fails', (answer, code, cause) => {
  expect(codeResultOf(answer, undefined)).toMatchObject({
    error: { code, message: expect.stringContaining(cause) },
  });
});

test('code that a model repeats as it was given comes back whole', () => {
  const line = fc.constantFrom('', '  b', F, `${F}js`, '````', '~~~', 'CANNOT:', '{vars.a}');
  const property = fc.property(fc.array(line, { maxLength: 8 }), (lines) => {
    const code = ['a', ...lines].join('\n');
    const [, block = ''] = codePromptOf({ task: 'Keep it', code }).split('replaces:\n');
    expect(codeResultOf(block, undefined).output).toEqual({ code, language: null, explanation: '' });
  });
  fc.assert(property, { seed: 1 });
});
