import fc from 'fast-check';
import { afterFailure, patienceOf } from './outage';

const busy = { code: 'model_unavailable', message: 'Busy.', retryable: true, started: false };
const refused = { ...busy, code: 'model_error', retryable: false };

/** Who is asked and when, while every attempt fails after `takesMs`. */
function attempts(
  models: string[],
  failureOf: (model: string, index: number) => any,
  patienceMs = 60_000,
  takesMs = 0,
) {
  const asked: [string, number][] = [];
  let [model, now] = [models[0]!, 0];
  for (let outage; ;) {
    const failure = failureOf(model, asked.length);
    asked.push([model, now]);
    now += takesMs;
    outage = afterFailure(outage, { models, model, failure, patienceMs, now, jitter: 1 });
    if (!outage) return asked;
    [model, now] = [outage.next.models[0], Math.max(now, outage.next.notBefore)];
  }
}

const timesOf = (asked) => asked.map(([, at]) => at);

test('a lone model is asked ever less often, and a last time when the patience ends', () => {
  expect(timesOf(attempts(['a'], () => busy))).toEqual([
    0, 250, 750, 1750, 3750, 7750, 15_750, 23_750, 31_750, 39_750, 47_750, 55_750, 60_000,
  ]);
  expect(attempts(['a'], () => busy, 0)).toHaveLength(1);
});

test('Retry-After is waited for within the patience, and fails at once past it', () => {
  expect(timesOf(attempts(['a'], () => ({ ...busy, retryAfterMs: 45_000 })))).toEqual([0, 45_000]);
  expect(attempts(['a'], () => ({ ...busy, retryAfterMs: 61_000 }))).toHaveLength(1);
});

test('replies that break off are paid for, so only four are taken, however many other failures there were', () => {
  const broken = { ...busy, code: 'model_incomplete' };
  expect(attempts(['a'], () => broken)).toHaveLength(4);
  expect(attempts(['a'], (_, index) => (index < 5 ? busy : broken))).toHaveLength(9);
});

test("a request that the first model refuses is not a fallback's job, but a model that cannot be had is", () => {
  expect(attempts(['a', 'b'], () => refused)).toEqual([['a', 0]]);
  expect(attempts(['a', 'b'], () => ({ ...refused, isUnusable: true })).flat()).toEqual(['a', 0, 'b', 0]);
});

test('a fallback that refuses does not end the wait for the first model', () => {
  const asked = attempts(['a', 'b'], (model) => (model === 'a' ? busy : refused), 750);
  expect(asked.flat()).toEqual(['a', 0, 'b', 0, 'a', 250, 'a', 750]);
});

test('every model is asked once without a wait, none before its Retry-After, and the attempts end', () => {
  const waits = fc.array(fc.option(fc.nat(90_000), { nil: undefined }), { minLength: 1, maxLength: 9 });
  const property = fc.property(waits, fc.nat(70_000), fc.nat(9000), (retryAfter, patienceMs, takesMs) => {
    const models = retryAfter.map((_, index) => String(index));
    const asked = attempts(
      models,
      (model) => ({ ...busy, retryAfterMs: retryAfter[model] }),
      patienceMs,
      takesMs,
    );
    expect(asked.slice(0, models.length)).toEqual(models.map((model, index) => [model, index * takesMs]));
    expect(asked.at(-1)![1]).toBeLessThanOrEqual(patienceMs + takesMs * (models.length + 1));
    for (const model of models) {
      const times = timesOf(asked.filter(([name]) => name === model));
      times
        .slice(1)
        .forEach((at, index) => expect(at - times[index]).toBeGreaterThanOrEqual(retryAfter[model] ?? 0));
    }
  });
  fc.assert(property, { seed: 14 });
});

test('a caller waits at most 8 s', () => {
  const setupWith = (patience_ms): any => ({ model: { patience_ms } });
  expect([undefined, 2000].map((ms) => patienceOf(setupWith(ms), true))).toEqual([8000, 2000]);
  expect(patienceOf(setupWith(undefined), false)).toBe(60_000);
});
