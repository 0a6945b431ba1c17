import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import fc from 'fast-check';
import { checkValue, isUndecided, normaliseSchema, withSchemaBudgetOf, paceSchemaWork } from '#schema';
import { compileSchema } from './compile-schema';
import { CpuBudget, withinCpuBudget, withLentBudget } from './time-limits';

describe('a CPU budget', () => {
  test('keeps work that uses all it is granted to one burst and a third of the time', () => {
    const step = fc.record({
      limit: fc.constantFrom(200, 1000, 2000),
      gap: fc.constantFrom(0, 0, 0, 5, 900),
    });
    const holds = fc.property(fc.array(step, { minLength: 200, maxLength: 400 }), (steps) => {
      const budget = new CpuBudget();
      let [now, used] = [0, 0];
      for (const { limit, gap } of steps) {
        const granted = budget.grant(limit, (now += gap));
        budget.charge(granted, (now += granted));
        used += Math.max(0, granted - 1);
      }
      expect(used).toBeLessThanOrEqual(3600 + (now - used) / 2);
    });
    fc.assert(holds, { seed: 1, numRuns: 30 });
  });

  test('is not touched by any number of ordinary checks', () => {
    const budget = new CpuBudget();
    for (let now = 0; now < 10_000; now++) budget.charge(Math.min(1, budget.grant(200, now)), now + 1);
    expect(budget.grant(2000, 10_000)).toBe(2000);
  });

  test('limits a schema that timed out before other schemas, until the budget is full again', () => {
    const [budget, timedOut, other] = [new CpuBudget(), {}, {}];
    const grants = (now) => [timedOut, other].map((schema) => budget.grant(200, now, schema));
    budget.charge(budget.grant(200, 0, timedOut), 200);
    budget.recordTimeout(timedOut);
    expect(grants(200)).toEqual([10, 200]);
    budget.charge(3000, 200);
    expect(grants(200)).toEqual([0, 10]);
    expect(grants(60_000)).toEqual([200, 200]);
  });
});

describe('a time limit', () => {
  test('is not used up by full garbage collections', () => {
    setFlagsFromString('--expose-gc');
    const collectGarbage = runInNewContext('gc');
    let tries = 0;
    const work = () => {
      tries++;
      while (tries === 1) collectGarbage();
      return 'done';
    };
    expect(withinCpuBudget(200, work)).toBe('done');
  });
});

describe('a tenant with backtracking patterns', () => {
  const almost = `${'a'.repeat(5000)}!`;
  const backtracking = (n) => ({ title: `${n}`, pattern: '^(?!b)(a+)+$' });
  afterEach(() => jest.restoreAllMocks());

  test('has a schema that ran out of time compiled only once', () => {
    const compiled = compileSchema(backtracking('once'));
    expect(isUndecided(checkValue(backtracking('once'), almost))).toBe(true);
    expect(compileSchema(backtracking('once'))).toBe(compiled);
  });

  test('does not start a schema that timed out in another thread while the lent budget is spent', () => {
    const [slow, healthy] = [backtracking('lent'), { pattern: '^a' }];
    const lending = (balanceMs, work) => withLentBudget({ tenantId: 'lender', balanceMs }, work).result;
    expect(isUndecided(lending(2000, () => checkValue(slow, almost)))).toBe(true);
    const start = (schema) => () => lending(-400, () => withinCpuBudget(2000, () => 'ran', schema));
    const [timedOut, other] = [compileSchema(slow), compileSchema(healthy)];
    expect(start(timedOut)).toThrow();
    expect(start(other)()).toBe('ran');
  });

  test('is refused once its time is used up, unlike its plain schemas and other tenants', async () => {
    const [plain, dated] = [{ type: 'string' }, { format: 'date' }].map((each) => normaliseSchema(each, 's'));
    // Each piece of work seems to take a second.
    const charge = CpuBudget.prototype.charge;
    const expensive = jest.spyOn(CpuBudget.prototype, 'charge').mockImplementation(function (_usedMs, now) {
      charge.call(this, 1000, now);
    });
    const clock = jest.spyOn(performance, 'now').mockReturnValue(0);
    withSchemaBudgetOf('noisy', () => {
      for (let n = 0; n < 128; n++) expect(isUndecided(checkValue(backtracking(n), almost))).toBe(true);
      expect(expensive).toHaveBeenCalledTimes(4);
      expect(checkValue(plain, 'a')).toEqual([]);
      expect(() => normaliseSchema({ type: 'integer' }, 's')).toThrow(
        expect.objectContaining({ code: 'rate_limited', extras: { retry_after_ms: 6992 } }),
      );
    });
    expensive.mockRestore();
    expect(withSchemaBudgetOf('quiet', () => checkValue(dated, '2030-01-31'))).toEqual([]);

    clock.mockReturnValue(6990);
    await withSchemaBudgetOf('noisy', async () => {
      await paceSchemaWork();
      expect(normaliseSchema({ type: 'integer' }, 's')).toEqual({ type: 'integer' });
    });
  });
});
