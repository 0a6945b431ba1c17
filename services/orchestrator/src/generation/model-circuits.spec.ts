import { ModelCircuits } from './model-circuits';

const models: any[] = ['main', 'spare'].map((name) => ({ name, version: 1 }));
const [main, spare] = models;
const tenant = { tenant_id: 'tenant' };
const failure = { code: 'model_unavailable', message: '', retryable: true, started: false };

function failing(times: number, model = main, circuits = new ModelCircuits()) {
  for (let count = 0; count < times; count++) circuits.record(tenant, model, { failure }, 0);
  return circuits;
}

test('a model is passed over after three failures in a row, for that tenant and version alone', () => {
  expect(failing(2).choose(tenant, models, 1)).toBe(main);
  expect(failing(3).choose(tenant, models, 1)).toBe(spare);
  expect(failing(3).choose({ tenant_id: 'other' }, models, 1)).toBe(main);
  expect(failing(3).choose(tenant, [{ ...main, version: 2 }, spare], 1)!.name).toBe('main');
});

test('after a while one request tries it, and its reply brings the others back', () => {
  const circuits = failing(3);
  expect([15_000, 15_001].map((now) => circuits.choose(tenant, models, now))).toEqual([main, spare]);
  circuits.record(tenant, main, { reply: { parts: [] } }, 15_002);
  expect(circuits.choose(tenant, models, 15_003)).toBe(main);
});

test('Retry-After holds for other turns too', () => {
  const circuits = new ModelCircuits();
  circuits.record(tenant, main, { failure: { ...failure, retryAfterMs: 45_000 } }, 0);
  expect([44_999, 45_000].map((now) => circuits.choose(tenant, models, now))).toEqual([spare, main]);
});

test('where all are failing, the first is asked', () => {
  expect(failing(3, spare, failing(3)).choose(tenant, models, 1)).toBe(main);
});
