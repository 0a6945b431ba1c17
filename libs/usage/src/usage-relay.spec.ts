import type { Bus } from '#bus';
import { newId } from '#contracts';
import { openDatabase } from '#database';
import type { Lifecycle } from '#runtime';
import { createLog } from '#telemetry';
import { createDatabase } from '#testing';
import { USAGE_OUTBOX_TABLE, UsageRelay } from '.';

test('a batch ends at 1 MB, and a larger entry is still sent', async () => {
  const server = await createDatabase();
  const log = createLog('silent');
  const database = await openDatabase({ url: server.url, schema: 'relay', migrations: [], log });
  try {
    await database.query(USAGE_OUTBOX_TABLE);
    const kilobytes = [400, 400, 400, 3000, 1, 1];
    const ids = kilobytes.map(() => newId()).sort();
    const entries = kilobytes.map((size) => JSON.stringify({ size, tool: 'x'.repeat(size * 1024) }));
    await database.query('INSERT INTO usage_outbox SELECT * FROM unnest($1::uuid[], $2::text[])', [
      ids,
      entries,
    ]);

    const request = jest.fn();
    const every = jest.fn();
    new UsageRelay(
      database,
      { request } as unknown as Bus,
      { every } as unknown as Lifecycle,
      log,
    ).onModuleInit();
    const relayBatch = every.mock.calls[0][2];
    expect([await relayBatch(), await relayBatch(), await relayBatch()]).toEqual([true, true, false]);
    const batches = request.mock.calls.map(([, payload]) => payload.entries.map(({ size }) => size));
    expect(batches).toEqual([[400, 400, 400], [3000], [1, 1]]);
    expect(await database.query('SELECT id FROM usage_outbox')).toEqual([]);
  } finally {
    await database.close();
    await server.drop();
  }
});
