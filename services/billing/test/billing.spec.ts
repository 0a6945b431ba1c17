import 'reflect-metadata';
import { Module } from '@nestjs/common';
import { Client } from 'pg';
import { Bus } from '#bus';
import { AdmitRequest, CheckBudget, GetUsage, newId, RecordUsage, ReserveBudget } from '#contracts';
import { type RunningServices, type ServiceDefinition, startServices } from '#runtime';
import { createDatabase, freePort, startNats, type TestDatabase, type TestNats, until } from '#testing';
import { USAGE_OUTBOX_TABLE, UsageRelay } from '#usage';
import { billing } from '../src';

let bus: Bus;
let nats: TestNats;
let database: TestDatabase;
let billings: RunningServices[];
let counters: RunningServices[];
let tenant_id: string;
let logs = '';

@Module({ providers: [UsageRelay] })
class CountingModule {
  constructor(given: Bus) {
    bus = given;
  }
}

class CreateOutbox1798000000000 {
  up = (runner) => runner.query(USAGE_OUTBOX_TABLE);
}

/** Stands where a service that counts usage would. It has the gateway's name, as that one owns no messages. */
const counter: ServiceDefinition = {
  name: 'gateway',
  module: CountingModule,
  database: { migrations: [CreateOutbox1798000000000] },
};

function startTwo(definition) {
  const env = {
    NATS_URL: nats.url,
    DATABASE_URL: database.url,
    TOOLBUS_ADMIN_KEY: newId(),
    TOOLBUS_SECRET_KEY: newId(),
  };
  const logDestination = { write: (line) => (logs += line) };
  return times(2, async () =>
    startServices([definition], { ...env, TOOLBUS_PORT: String(await freePort()) }, { logDestination }),
  );
}

beforeAll(async () => {
  [nats, database] = await Promise.all([startNats(), createDatabase()]);
  billings = await startTwo(billing);
  counters = await startTwo(counter);
});

afterAll(async () => {
  await Promise.all([...counters, ...billings].map((replica) => replica.stop()));
  await Promise.all([nats.stop(), database.drop()]);
});

beforeEach(() => void (tenant_id = newId()));

function times(count, work) {
  return Promise.all(Array.from({ length: count }, (_, n) => work(n)));
}

const entry = (amounts, rest = {}) => ({
  id: newId(),
  tenant_id,
  occurred_at: new Date().toISOString(),
  amounts,
  ...rest,
});
const record = (...entries) => bus.request(RecordUsage, { entries });
const outcome = (request) =>
  request.then(
    () => 'ok',
    (error) => error.code,
  );
const reserve = (limits, wanted) =>
  outcome(bus.request(ReserveBudget, { tenant_id, id: newId(), limits, ...wanted }));
const check = (limits) => outcome(bus.request(CheckBudget, { tenant_id, limits }));
const passed = (outcomes) => outcomes.filter((each) => each === 'ok').length;
const held = () =>
  database.sql('SELECT tokens::int FROM billing.reservations WHERE tenant_id = $1', [tenant_id]);

async function usage(query = {}, tenant = tenant_id) {
  const caller = { tenant_id: tenant, key_id: newId(), scopes: [], limits: {} };
  return (await bus.request(GetUsage, { request_id: newId(), caller, params: {}, query, body: {} })).body;
}

describe('the ledger', () => {
  it("adds each amount to its own tenant's month", async () => {
    const amounts = {
      tool_calls: 1,
      model_calls: 2,
      input_tokens: 3,
      output_tokens: 4,
      tool_cost_micros: 5,
      model_cost_micros: 6,
    };
    const scaled = (factor) =>
      Object.fromEntries(Object.entries(amounts).map(([name, n]) => [name, n * factor]));
    const month = new Date().toISOString().slice(0, 7);
    await record(
      entry(amounts),
      entry(amounts),
      entry(amounts, { occurred_at: '2020-02-01T00:30:00+01:00' }),
    );
    await record(entry(amounts));
    expect(await usage()).toEqual({ month, ...scaled(3) });
    expect(await usage({ month: '2020-01' })).toEqual({ month: '2020-01', ...amounts });
    expect(await usage({}, newId())).toEqual({ month, ...scaled(0) });
  });

  it('takes nothing but amounts from `amounts`', async () => {
    await record(entry({ tool_calls: 1, tenant_id: newId(), occurred_at: '2020-01-01T00:00:00Z' }));
    expect((await usage()).tool_calls).toBe(1);
  });

  it('counts an entry once, whatever batches it comes in and in whatever order', async () => {
    const tenants = [tenant_id, newId(), newId()];
    const entries = await times(90, (n) => entry({ tool_calls: 1 }, { tenant_id: tenants[n % 3] }));
    await times(20, (n) =>
      record(...(n % 2 ? entries.toReversed() : entries).slice(n), entries[0], entries[0]),
    );
    for (const tenant of tenants) expect((await usage({}, tenant)).tool_calls).toBe(30);
  });

  it('keeps what a statement needs, even of a name that PostgreSQL cannot store', async () => {
    const given = entry(
      {},
      { agent: 'desk', tool: 'a\0\ud800"\\u0000', model: 'acme/small', estimated: true },
    );
    await record(given);
    expect(await database.sql('SELECT * FROM billing.ledger WHERE id = $1', [given.id])).toMatchObject([
      {
        agent: 'desk',
        tool: 'a\uFFFD\uFFFD"\\u0000',
        model: 'acme/small',
        estimated: true,
        occurred_at: new Date(given.occurred_at),
      },
    ]);
  });

  it('does not overflow past 64 bits', async () => {
    const most = Number.MAX_SAFE_INTEGER;
    await record(...(await times(1100, () => entry({ model_cost_micros: most }))));
    expect((await usage()).model_cost_micros).toBe(most);
    expect(
      await database.sql('SELECT model_cost_micros FROM billing.monthly_totals WHERE tenant_id = $1', [
        tenant_id,
      ]),
    ).toEqual([{ model_cost_micros: String(BigInt(most) * 1100n) }]);
    expect(await reserve({ spend_micros_per_month: most }, { spend_micros: most })).toBe('budget_exceeded');
  });
});

describe.each([
  ['tool_calls_per_month', 'tool_calls', 1, { tool_calls: 3 }, 'tool_calls_per_month of 3'],
  ['tokens_per_month', 'tokens', 100, { input_tokens: 200, output_tokens: 100 }, 'tokens_per_month of 300'],
  [
    'spend_micros_per_month',
    'spend_micros',
    100,
    { tool_cost_micros: 200, model_cost_micros: 100 },
    'spend limit of 0.0003 (spend_micros_per_month)',
  ],
])('%s', (limit, amount, each, usedUp, named) => {
  const limits = { [limit]: 3 * each };

  it('lets three of twelve simultaneous requests pass when it covers three', async () => {
    for (let round = 0; round < 10; round++) {
      tenant_id = newId();
      const outcomes = await times(12, () => reserve(limits, { [amount]: each }));
      expect(outcomes.sort()).toEqual([...Array(9).fill('budget_exceeded'), 'ok', 'ok', 'ok']);
      expect(await check(limits)).toBe('budget_exceeded');
    }
  });

  it("is used up by this month's usage only, and says so by name", async () => {
    await record(entry(usedUp, { occurred_at: '2020-01-01T00:00:00Z' }));
    expect(await check(limits)).toBe('ok');
    await record(entry(usedUp));
    await expect(bus.request(CheckBudget, { tenant_id, limits })).rejects.toThrow(named);
    expect(await reserve(limits, { [amount]: 1 })).toBe('budget_exceeded');
    expect(await check({ [limit]: 3 * each + 1 })).toBe('ok');
    expect(await check({})).toBe('ok');
  });
});

describe('a reservation', () => {
  const limits = { tokens_per_month: 1000 };

  it('holds nothing when it does not fit, so a huge request cannot block the others', async () => {
    expect(await reserve(limits, { tokens: 1_000_000 })).toBe('budget_exceeded');
    expect(passed(await times(10, () => reserve(limits, { tokens: 100 })))).toBe(10);
  });

  it('is refused only by a limit on what it asks for', async () => {
    const noCalls = { ...limits, tool_calls_per_month: 0 };
    await record(entry({ tool_calls: 1 }));
    expect(await reserve(noCalls, { tool_calls: 1 })).toBe('budget_exceeded');
    expect(await reserve(noCalls, { tokens: 1 })).toBe('ok');
  });

  it('is held once however often it is repeated, and is replaced by the real amount', async () => {
    const id = newId();
    expect(passed(await times(8, () => reserve(limits, { id, tokens: 1000 })))).toBe(8);
    expect(await held()).toEqual([{ tokens: 1000 }]);
    await record(entry({ output_tokens: 30 }, { id }));
    expect(await reserve(limits, { id, tokens: 1000 })).toBe('ok');
    expect(await held()).toEqual([]);
    expect(await reserve(limits, { tokens: 971 })).toBe('budget_exceeded');
    expect(await reserve(limits, { tokens: 970 })).toBe('ok');
  });

  it('is released by an entry without amounts, and not by age', async () => {
    const id = newId();
    await reserve(limits, { id, tokens: 1000 });
    await database.sql(`UPDATE billing.reservations SET created_at = '2020-01-01' WHERE id = $1`, [id]);
    expect(await check(limits)).toBe('budget_exceeded');
    await record(entry({}, { id }));
    expect(await check(limits)).toBe('ok');
  });

  it('frees its budget when an operator deletes its row', async () => {
    await times(2, () => reserve(limits, { tokens: 500 }));
    expect(await check(limits)).toBe('budget_exceeded');
    await database.sql('DELETE FROM billing.reservations WHERE tenant_id = $1', [tenant_id]);
    expect(await reserve(limits, { tokens: 1000 })).toBe('ok');
  });

  it('is settled by an entry that arrives while it is being made', async () => {
    const id = newId();
    const slow = new Client({ connectionString: database.url, options: '-c search_path=billing' });
    await slow.connect();
    await slow.query('BEGIN');
    const wanted = JSON.stringify([{ id, tool_calls: 0, tokens: 1, spend_micros: 0 }]);
    await slow.query('SELECT reserve_budget($1, $2)', [tenant_id, wanted]);
    let isRecorded = false;
    const recording = record(entry({}, { id })).then(() => (isRecorded = true));
    const waiters = `SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`;
    await until('the entry to wait or pass', async () => isRecorded || (await database.sql(waiters)).length);
    await slow.query('COMMIT');
    await Promise.all([recording, slow.end()]);
    expect(await held()).toEqual([]);
  });

  const recorded = () =>
    database.sql('SELECT name, allowed::int FROM billing.limit_refusals WHERE tenant_id = $1', [tenant_id]);
  const untilNoted = async () => {
    await until('the refusal to be recorded', async () => (await recorded()).length);
    expect(await recorded()).toEqual([{ name: 'tokens_per_month', allowed: 1000 }]);
  };

  it('is refused, and its batch answered, without waiting for the refusal to be recorded', async () => {
    await record(entry({ input_tokens: 900 }));
    const locker = new Client({ connectionString: database.url });
    await locker.connect();
    try {
      await locker.query('BEGIN; LOCK billing.limit_refusals IN SHARE MODE');
      expect(await reserve({ tokens_per_month: 2000 }, { tokens: 1101 })).toBe('budget_exceeded');
      const outcomes = await times(40, (n) => reserve(limits, { tokens: n % 2 ? 1 : 101 }));
      expect(outcomes).toEqual(await times(40, (n) => (n % 2 ? 'ok' : 'budget_exceeded')));
    } finally {
      await locker.end();
    }
    await untilNoted();
  });

  it('is refused as over budget when the refusal cannot be recorded, which is then done later', async () => {
    await record(entry({ input_tokens: 900 }));
    await database.sql(
      'ALTER TABLE billing.limit_refusals ADD CONSTRAINT unwritable CHECK (false) NOT VALID',
    );
    try {
      expect(await reserve(limits, { tokens: 101 })).toBe('budget_exceeded');
      await until('the note to fail', () => logs.includes('unwritable'));
    } finally {
      await database.sql('ALTER TABLE billing.limit_refusals DROP CONSTRAINT unwritable');
    }
    await untilNoted();
  });

  it('keeps exact totals while replicas reserve and settle for several tenants in any order', async () => {
    const tenants = await times(4, newId);
    await times(12, async (worker) => {
      for (let round = 0; round < 5; round++) {
        const own = (worker % 2 ? tenants.toReversed() : tenants).map((tenant) =>
          entry({}, { tenant_id: tenant }),
        );
        const outcomes = own.map(({ id, tenant_id }) => reserve(limits, { id, tenant_id, tokens: 3 }));
        expect(passed(await Promise.all(outcomes))).toBe(4);
        if (round > 0) await record(...own);
      }
    });
    const totals = 'SELECT tokens::int FROM billing.reserved_totals WHERE tenant_id = ANY ($1)';
    expect(await database.sql(totals, [tenants])).toEqual(Array(4).fill({ tokens: 36 }));
  });

  it('gets its own answer in a batch of several tenants', async () => {
    const tenants = await times(5, newId);
    const outcomes = await times(100, (n) =>
      reserve(limits, { tenant_id: tenants[(n * 3) % 5], tokens: n % 3 ? 1 : 2000 }),
    );
    expect(outcomes).toEqual(await times(100, (n) => (n % 3 ? 'ok' : 'budget_exceeded')));
  });
});

describe('the request rate', () => {
  const admit = (requests_per_minute, tenant = tenant_id) =>
    bus.request(AdmitRequest, { tenant_id: tenant, requests_per_minute });
  const waitAt = (limit) =>
    admit(limit).then(
      () => 0,
      (error) => error.extras.retry_after_ms,
    );
  const age = (seconds) =>
    database.sql(
      `UPDATE billing.recent_requests SET second = second - $2::interval, expires_at = expires_at - $2::interval
       WHERE tenant_id = $1`,
      [tenant_id, `${seconds} seconds`],
    );

  it('holds across replicas, for each tenant', async () => {
    const other = newId();
    const [own, others] = await Promise.all([
      times(60, () => outcome(admit(25))),
      times(60, () => outcome(admit(7, other))),
    ]);
    expect([passed(own), passed(others)]).toEqual([25, 7]);
    expect(new Set(own)).toEqual(new Set(['ok', 'rate_limited']));
  });

  it('stops counting each request after a minute, says when, and does not count refusals', async () => {
    await admit(2);
    await age(30);
    await admit(2);
    const wait = await waitAt(2);
    expect(wait).toBeGreaterThan(0);
    expect(wait).toBeLessThanOrEqual(30_000);
    // Under a lowered limit, the newer request must leave the window too.
    expect(await waitAt(1)).toBeGreaterThan(30_000);
    await age(30);
    expect([await outcome(admit(2)), await outcome(admit(2))]).toEqual(['ok', 'rate_limited']);
  });

  it('admits nothing at 0', async () => {
    expect(await waitAt(0)).toBe(60_000);
  });
});

describe('the relay', () => {
  const write = (entries) =>
    database.sql('INSERT INTO gateway.usage_outbox SELECT * FROM unnest($1::uuid[], $2::text[])', [
      entries.map(({ id }) => id),
      entries.map((each) => JSON.stringify(each)),
    ]);
  const outbox = async () => (await database.sql('SELECT id FROM gateway.usage_outbox')).map(({ id }) => id);

  it('keeps usage while billing is down, and two replicas count it once', async () => {
    await Promise.all(billings.map((replica) => replica.stop()));
    await write(await times(1200, () => entry({ tool_calls: 1 })));
    await until('a failed try', () => logs.includes('billing service is not running'));
    expect(await outbox()).toHaveLength(1200);
    billings = await startTwo(billing);
    await until('an empty outbox', async () => (await outbox()).length === 0);
    expect((await usage()).tool_calls).toBe(1200);
  });

  it('keeps invalid entries without holding up the rest', async () => {
    const invalid = [entry({ tool_calls: -1 }), entry({ tool_calls: 1 }, { occurred_at: 'yesterday' })];
    await write([...invalid, ...(await times(20, () => entry({ tool_calls: 1 })))]);
    await until('the valid entries to go', async () => (await outbox()).length === 2);
    expect((await outbox()).sort()).toEqual(invalid.map(({ id }) => id));
    expect((await usage()).tool_calls).toBe(20);
    expect(logs).toContain('Billing refused a usage entry');
  });
});
