import fc from 'fast-check';
import { LIMITS } from '#contracts';
import { jsonBytes } from '../../machine/payloads';
import { failedWith, fitFindings } from './findings';

test('findings of any size fit their share of a reply, and keep the first reason and the last verdict', () => {
  const text = fc
    .tuple(fc.constantFrom('a', '"', '\u0001', '😀'), fc.nat(20_000))
    .map(([character, count]) => character.repeat(count));
  const property = fc.property(text, fc.integer({ min: 1, max: 70 }), fc.nat(100), (long, count, judged) => {
    const difference = { check: 'calls', reason: `Wrong ${long}`, expected: { long }, actual: long } as const;
    const verdicts = Array.from({ length: judged }, (_, turn) => ({
      turn,
      model: 'm',
      passed: true,
      reason: long,
    }));

    const fitted = fitFindings(failedWith(Array(count).fill(difference), 1, verdicts), LIMITS.casesPerSuite);

    expect(jsonBytes(fitted) * LIMITS.casesPerSuite).toBeLessThanOrEqual(3 * 1024 * 1024);
    expect(fitted.reasons[0]).toMatch(/^Turn 1: Wrong/);
    expect(fitted.verdicts.at(-1)?.turn).toBe(verdicts.at(-1)?.turn);
  });
  fc.assert(property, { seed: 3, numRuns: 40 });
});

test('small findings stay whole', () => {
  const { status, ...findings } = failedWith(
    [{ check: 'state', reason: 'No.', expected: 'a', actual: null }],
    2,
    [],
  );
  expect(fitFindings(findings, LIMITS.casesPerSuite)).toEqual(findings);
});
