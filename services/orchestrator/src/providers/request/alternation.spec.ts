import { textParts } from '../../messages/message';
import { alternating } from './alternation';

const shaped = (...lines: string[]) => {
  const history: any[] = lines
    .map((line) => line.split(':'))
    .map(([role, content]) => ({ role, parts: textParts(content!) }));
  const { system, messages } = alternating('Prompt', history);
  const paragraphsOf = (parts) => parts.map(({ text }) => text).join('\n\n');
  return [system, ...messages.map(({ role, parts }) => `${role}:${paragraphsOf(parts)}`)];
};

it.each([
  [[], ['Prompt', 'user:[The conversation begins]']],
  [['assistant:Hello'], ['Prompt', 'user:[The conversation begins]', 'assistant:Hello', 'user:[Continue]']],
  [
    ['system:More', 'user:a', 'assistant: ', 'user:b'],
    ['Prompt\n\nMore', 'user:a\n\nb'],
  ],
  [
    ['user:', 'assistant:a', 'assistant:b', 'system:Done'],
    ['Prompt', 'user:[No text]', 'assistant:a\n\nb', 'user:[System] Done'],
  ],
])('reshapes %j', (history, expected) => {
  expect(shaped(...history)).toEqual(expected);
});

it('keeps calls and their results when it joins messages', () => {
  const calls = ['1', '2'].map((id) => ({ type: 'call' as const, id, name: 'stock', arguments: {} }));
  const results = calls.map(({ id }) => ({
    role: 'tool' as const,
    parts: [{ type: 'result' as const, callId: id, text: '' }],
  }));
  const { messages } = alternating('', [
    { role: 'assistant', parts: textParts('Hello') },
    { role: 'assistant', parts: calls },
    ...results,
  ]);
  expect(messages.slice(1)).toEqual([
    { role: 'assistant', parts: [...textParts('Hello'), ...calls] },
    ...results,
  ]);
});
