import { Circuits, FAILURES_TO_OPEN } from './circuits';

const queue = { tenantId: 'tenant', tool: 'mail' };
const outage = { kind: 'unknown', httpStatus: 502, error: { code: 'http_error', message: '' } } as const;

test.each([
  ['no user', [undefined], true],
  ["one user's token", ['ann'], false],
  ["several users' tokens", ['ann', 'bob'], true],
])('outages in a row with %s', (_, users, opens) => {
  const circuits = new Circuits();
  for (let count = 0; count < FAILURES_TO_OPEN; count++)
    circuits.record(queue, outage, users[count % users.length]);
  expect(circuits.isOpen(queue)).toBe(opens);
});
