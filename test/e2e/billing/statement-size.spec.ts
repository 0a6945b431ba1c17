import { startToolbus, type TestToolbus, until } from '#testing';

let toolbus: TestToolbus;

beforeAll(async () => {
  toolbus = await startToolbus({ services: ['gateway', 'registry', 'billing'] });
});
afterAll(() => toolbus?.stop());

test('a statement of too many lines is refused, and its usage can still be paged through', async () => {
  const api = await toolbus.tenant();
  await toolbus.sql(
    `INSERT INTO billing.daily_totals
     SELECT $1, '2025-01-01', int4send(n), NULL, 'tool' || n, NULL, 1, 0, 0, 0, 0, 0, 0 FROM generate_series(1, 50001) n`,
    [api.id],
  );
  const { status, body } = await until('an answer from billing', async () => {
    const reply = await api.send('GET', '/v1/statements/2025-01');
    return reply.status !== 503 && reply;
  });
  expect([status, body.code]).toEqual([413, 'too_large']);
  const page = await api.get('/v1/usage/breakdown?month=2025-01&group_by=tool');
  expect([page.data.length, page.next_cursor]).toEqual([50, expect.any(String)]);
});
