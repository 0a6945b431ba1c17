import { until } from '#testing';
import { call, ended, startCall } from '../calls/call-fixtures';
import { useBridge } from './bridge-stage';

const stage = useBridge({ processes: true, env: { TOOLBUS_LEASE_MS: '60000' } });

test('a bridge outlasts a restart of the gateway, and delivers the result that came meanwhile', async () => {
  const { api, toolbus, bridge, recorded } = await stage();
  await bridge();
  await api.put('/v1/tools/wait', { ...(await api.get('/v1/tools/wait')), timeout_ms: 100_000 });
  const started = await startCall(api, 'wait');
  await until('the call', () => recorded('called').length > 0);
  await toolbus.kill('gateway');
  process.kill(recorded('pid')[0], 'SIGUSR2');
  await toolbus.start('gateway');
  expect(await ended(api, started)).toMatchObject({ status: 'succeeded', output: 'Waited' });
  expect((await call(api, 'give', { content: [{ type: 'text', text: 'Again' }] })).output).toBe('Again');
  expect([recorded('called').length, recorded('pid').length]).toEqual([1, 1]);
});
