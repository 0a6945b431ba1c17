import { LIMITS } from '#contracts';
import { fitTurn } from './fit-turn';

test('a stored turn that no reply could carry is shown within the limits, and any other as it is', () => {
  const text = 'x'.repeat(4_000_000);
  const calls = Array.from({ length: 14 }, (_, id) => ({ id, output: id < 4 ? text : null, attempts: [] }));
  const turn: any = { output: Array(14).fill(text).join('\n\n'), calls };

  const shown = fitTurn(turn, JSON.stringify(turn));
  expect(JSON.stringify(shown).length).toBeLessThan(LIMITS.turnCallsBytes + LIMITS.turnOutputBytes);
  expect(shown.calls.map(({ id }) => id)).toEqual(calls.map(({ id }) => id));

  const readable = { ...turn, output: text.repeat(5) };
  expect(fitTurn(readable, JSON.stringify(readable))).toBe(readable);
});
