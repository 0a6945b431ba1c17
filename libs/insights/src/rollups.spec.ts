import fc from 'fast-check';
import type { Config } from '#config';
import { INSIGHT_DIMENSIONS, type InsightSelection, LIMITS, newId } from '#contracts';
import { type Database, openDatabase } from '#database';
import type { Lifecycle } from '#runtime';
import { createLog } from '#telemetry';
import { createDatabase, gate, type TestDatabase, until } from '#testing';
import { type Ending, INSIGHT_TABLES, readInsights, Rollups, startsOf, writeEndings } from '.';
import { BYTES_PER_FOLD, foldEndings } from './fold';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const START = Date.parse('2020-02-28');
const KINDS = ['calls', 'turns', 'model_calls'] as const;
let server: TestDatabase;
let database: Database;
let rollups: Rollups;

beforeAll(async () => {
  server = await createDatabase();
  database = await openDatabase({
    url: server.url,
    schema: 'work',
    migrations: [],
    log: createLog('silent'),
  });
  await database.query(INSIGHT_TABLES);
  rollups = new Rollups(database, {} as Lifecycle, {} as Config);
});
beforeEach(() => database.query('TRUNCATE insight_endings, insight_rollups'));
afterEach(() => jest.restoreAllMocks());
afterAll(async () => {
  await database.close();
  await server.drop();
});

const append = (tenantId: string, endings: Ending[], copies = 1) =>
  database.query('INSERT INTO insight_endings SELECT $1, $2 FROM generate_series(1, $3)', [
    tenantId,
    writeEndings(endings),
    copies,
  ]);

const CALL: Ending = { kind: 'calls', createdAt: START, tool: 'refund', status: 'succeeded' };

async function totalsOf(tenant_id: string) {
  const periods = { interval: 'day', from: START, to: START + DAY_MS } as const;
  const selection = { tenant_id, periods, group_by: 'tool', labels: {}, include_tests: false } as const;
  return (await readInsights(database, selection, ['calls'])).calls.totals;
}

const maybe = <T>(value: fc.Arbitrary<T>, freq = 3) => fc.option(value, { nil: undefined, freq });
const name = fc.constantFrom('a', 'b', '__proto__');
const status = fc.constantFrom('succeeded', 'failed');
const code = fc.constantFrom('timeout', 'constructor');
const endings = fc
  .record({
    kind: fc.constantFrom(...KINDS),
    createdAt: fc
      .tuple(fc.constantFrom(0, 1, 23, 24, 47, 48), fc.constantFrom(0, HOUR_MS - 1))
      .map(([hour, ms]) => START + hour * HOUR_MS + ms),
    isTest: fc.constantFrom(undefined, undefined, true),
    tool: maybe(name),
    agent: maybe(name),
    model: maybe(name),
    status,
    errorCode: maybe(code),
    latencyMs: maybe(fc.oneof(fc.nat(30), fc.nat(1e8))),
    costMicros: maybe(fc.nat()),
    refusedParameters: fc.subarray(['id', '["a b\u0000"].c']),
  })
  .map((each): Ending =>
    each.kind === 'calls' && each.tool ? each : { ...each, tool: undefined, refusedParameters: [] },
  );
const label = (value: fc.Arbitrary<string>) =>
  fc.oneof({ arbitrary: fc.constant(undefined), weight: 5 }, value);
const nameOrNone = fc.oneof(name, fc.constant(''));
const selections = fc.record({
  periods: fc.constantFrom<InsightSelection['periods']>(
    { interval: 'day', from: START, to: START + 3 * DAY_MS },
    { interval: 'day', from: START + DAY_MS, to: START + 2 * DAY_MS },
    { interval: 'hour', from: START + HOUR_MS, to: START + 48 * HOUR_MS },
  ),
  group_by: fc.constantFrom(...INSIGHT_DIMENSIONS),
  labels: fc.record({
    tool: label(nameOrNone),
    agent: label(nameOrNone),
    model: label(nameOrNone),
    status: label(status),
    error_code: label(code),
  }),
  include_tests: fc.boolean(),
});

const countsOf = (names: string[]) =>
  Object.fromEntries(names.map((each) => [each, names.filter((other) => other === each).length]));
const sum = (numbers: number[]) => numbers.reduce((soFar, each) => soFar + each, 0);

function expectFiguresOf(work: Ending[], { latency_ms, ...figures }: any): void {
  expect(figures).toEqual({
    count: work.length,
    outcomes: countsOf(work.map((each) => each.status)),
    error_codes: countsOf(work.flatMap(({ errorCode }) => errorCode ?? [])),
    cost_micros: sum(work.map(({ costMicros = 0 }) => costMicros)),
  });
  const times = work.flatMap(({ latencyMs }) => latencyMs ?? []).sort((a, b) => a - b);
  if (times.length === 0) return expect(latency_ms).toBeNull();
  expect(latency_ms.mean).toBe(Math.round(sum(times) / times.length));
  for (const percent of [50, 95, 99]) {
    const exact = times[Math.ceil((percent * times.length) / 100) - 1]!;
    expect(Math.abs(latency_ms[`p${percent}`] - exact)).toBeLessThanOrEqual(0.05 * exact + 0.5);
  }
}

test('gives what counting the work would, however much of it has been folded and in whatever batches', async () => {
  const batches = fc.array(fc.tuple(fc.array(endings, { maxLength: 40, size: 'max' }), fc.boolean()), {
    maxLength: 5,
  });
  const property = fc.asyncProperty(
    batches,
    fc.array(selections, { minLength: 4, maxLength: 4 }),
    async (made, asked) => {
      const tenant_id = newId();
      for (const [batch, isFolded] of made) {
        await append(tenant_id, batch);
        if (isFolded) await rollups.fold();
      }
      for (const selection of asked) {
        const { periods, group_by, labels, include_tests } = selection;
        const isByTool = group_by === 'tool' || labels.tool !== undefined;
        const kinds = KINDS.filter((kind) => kind === 'calls' || !isByTool);
        const summaries = await readInsights(database, { tenant_id, ...selection }, kinds);
        const between = (from: number, to: number) => (each: Ending) =>
          each.createdAt >= from && each.createdAt < to;
        const selected = made
          .flatMap(([batch]) => batch)
          .filter(between(periods.from, periods.to))
          .filter((each) => include_tests || !each.isTest)
          .filter((each) =>
            Object.entries(labels).every(
              ([key, value]) =>
                value === undefined || value === ({ ...each, error_code: each.errorCode }[key] ?? ''),
            ),
          );
        for (const kind of kinds) {
          const { totals, series, groups } = summaries[kind];
          const work = selected.filter((each) => each.kind === kind);
          expectFiguresOf(work, totals.figures);
          startsOf(periods).forEach((start, index, starts) =>
            expectFiguresOf(work.filter(between(start, starts[index + 1] ?? periods.to)), series[index]),
          );
          expect(new Set(groups.map((group) => group.name))).toEqual(
            new Set(work.map((each) => each[group_by] ?? '')),
          );
          for (const group of groups)
            expectFiguresOf(
              work.filter((each) => (each[group_by] ?? '') === group.name),
              group.figures,
            );
          expect(
            Object.fromEntries(
              totals.refused_parameters.map(({ tool, parameter, count }) => [tool + parameter, count]),
            ),
          ).toEqual(
            countsOf(work.flatMap((each) => each.refusedParameters!.map((path) => each.tool + path))),
          );
        }
      }
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 40 });
});

test('counts each ending once while replicas fold side by side, and after a fold that did not commit', async () => {
  const tenantId = newId();
  await append(tenantId, [CALL], 4500);
  const crash = database.transaction(async (transaction) => {
    await foldEndings(transaction, BYTES_PER_FOLD);
    throw new Error('Crashed');
  });
  await expect(crash).rejects.toThrow('Crashed');

  await until('all to be folded', async () => {
    const [{ figures }] = await Promise.all([
      totalsOf(tenantId),
      rollups.fold(),
      rollups.fold(),
      rollups.fold(),
    ]);
    if (figures.count !== 4500) throw new Error(`Counted ${figures.count}`);
    return (await database.query('TABLE insight_endings')).length === 0;
  });

  expect((await totalsOf(tenantId)).figures.count).toBe(4500);
});

test('folds a backlog of large rows in small parts, and in smaller ones while folds fail', async () => {
  const tenantId = newId();
  const row = Array<Ending>(100).fill(CALL);
  const fullFold = Math.ceil(BYTES_PER_FOLD / writeEndings(row).length);
  await append(tenantId, row, 4 * fullFold);
  const rowsLeft = async () => (await database.query('SELECT FROM insight_endings')).length;
  const rowsOfNextFold = async () => {
    const before = await rowsLeft();
    expect(await rollups.fold()).toBe(true);
    return before - (await rowsLeft());
  };
  expect(await rowsOfNextFold()).toBe(fullFold);

  const timingOut = jest.spyOn(database, 'transaction').mockRejectedValue(new Error('Timed out'));
  for (let failed = 0; failed < 3; failed++) await expect(rollups.fold()).rejects.toThrow('Timed out');
  timingOut.mockRestore();

  const sizes: number[] = [];
  while (sizes.length < 7) sizes.push(await rowsOfNextFold());
  expect([sizes[0], sizes.at(-1)]).toEqual([1, fullFold]);
  while (await rollups.fold());
  expect([await rowsLeft(), (await totalsOf(tenantId)).figures.count]).toEqual([0, 400 * fullFold]);
});

test('refuses to read more rolled-up rows than the limit, whatever is not folded yet', async () => {
  jest.replaceProperty(LIMITS as { insightRows: number }, 'insightRows', 2);
  const tenantId = newId();
  await append(tenantId, [CALL, { ...CALL, tool: 'pay' }]);
  await rollups.fold();
  await append(tenantId, [{ ...CALL, tool: 'book' }]);
  expect((await totalsOf(tenantId)).figures.count).toBe(3);

  await rollups.fold();

  await expect(totalsOf(tenantId)).rejects.toMatchObject({
    code: 'too_large',
    message: expect.stringContaining('shorter range'),
  });
});

test('a page that one more dimension narrows reads one row for each group, however its work has ended', async () => {
  jest.replaceProperty(LIMITS as { insightRows: number }, 'insightRows', 1);
  const tenant_id = newId();
  const labels = { tool: 'refund', agent: 'desk', model: 'main' };
  const work = ['succeeded', 'failed', 'unknown'].map((status) => ({ ...CALL, ...labels, status }));
  await append(tenant_id, work);
  await rollups.fold();
  const periods = { interval: 'day', from: START, to: START + DAY_MS } as const;

  for (const group_by of INSIGHT_DIMENSIONS) {
    for (const name of INSIGHT_DIMENSIONS) {
      const selection = {
        tenant_id,
        periods,
        group_by,
        labels: { [name]: labels[name] },
        include_tests: false,
      };
      const { calls } = await readInsights(database, selection, ['calls']);
      expect(calls.groups).toMatchObject([{ name: labels[group_by], figures: { count: 3 } }]);
    }
  }
});

test('erases a tenant whose endings are being folded, and no other', async () => {
  const [erased, kept] = [newId(), newId()];
  await append(erased, [CALL]);
  await append(kept, [CALL]);
  const committing = gate();
  const transaction = database.transaction.bind(database);
  jest.spyOn(database, 'transaction').mockImplementationOnce((work) =>
    transaction(async (each) => {
      const result = await work(each);
      await committing.wait();
      return result;
    }),
  );
  const folding = rollups.fold();
  await committing.reached;
  await append(erased, [CALL]);

  const erasing = rollups.eraseTenant(erased);
  const waits = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`;
  await until('the erasure to wait', async () => (await server.sql(waits)).length > 0);
  committing.open();

  expect(await Promise.all([erasing, folding])).toEqual([true, false]);
  expect([(await totalsOf(erased)).figures.count, (await totalsOf(kept)).figures.count]).toEqual([0, 1]);
});

test.each([
  [34, ['day', 'hour']],
  [35, ['day']],
  [399, ['day']],
  [400, []],
])('after %d days keeps the rows by %j', async (days, intervals) => {
  await append(newId(), [CALL]);
  await rollups.fold();
  jest.spyOn(Date, 'now').mockReturnValue(START + days * DAY_MS + HOUR_MS);

  await rollups.expire();

  const kept = await database.query('SELECT DISTINCT interval FROM insight_rollups ORDER BY 1');
  expect(kept.map(({ interval }) => interval)).toEqual(intervals);
});

test('keeps every digit of a cost, and the most frequent of many refused parameters', async () => {
  const tenantId = newId();
  const refusedParameters = Array.from({ length: 1000 }, (_, index) => `field_${index}`);
  await append(tenantId, [{ ...CALL, refusedParameters }]);
  await append(tenantId, [{ ...CALL, costMicros: Number.MAX_SAFE_INTEGER, refusedParameters: ['last'] }], 3);
  await rollups.fold();

  const { figures, refused_parameters } = await totalsOf(tenantId);

  expect(String(figures.cost_micros)).toBe(String(3n * BigInt(Number.MAX_SAFE_INTEGER)));
  expect(refused_parameters).toHaveLength(20);
  expect(refused_parameters[0]).toEqual({ tool: 'refund', parameter: 'last', count: 3 });
  expect(await database.query('SELECT FROM insight_rollups WHERE length(sums) > 10000')).toEqual([]);
});
