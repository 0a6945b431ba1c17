import { DatabaseUptime } from './sweeper';

test('leases are revoked only after a whole lease without a gap', () => {
  const uptime = new DatabaseUptime(4000);
  const sweeps = [0, 2000, 4000, 5000, 7001, 9000, 11_000, 11_001];
  const revoking = sweeps.filter((now) => {
    const revokeLeases = uptime.coversLease(now);
    uptime.recordSuccess(now);
    return revokeLeases;
  });
  expect(revoking).toEqual([4000, 5000, 11_001]);
});
