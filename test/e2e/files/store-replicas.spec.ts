import { randomBytes } from 'node:crypto';
import { FILE_PIECE_BYTES as PIECE } from '#contracts';
import { collect, pausedAfter, sha256, useFileStore } from './store-stage';

const stage = useFileStore({
  services: ['gateway', 'registry', 'orchestrator'],
  replicas: { orchestrator: 2 },
});

test('an upload and a download go on when the replicas that began them have died', async () => {
  const t = await stage();
  const whole = randomBytes(6 * PIECE + 1);
  const download = await t.files.open(t.access, (await t.store(whole)).id);
  const { pause, bytes } = pausedAfter(whole.subarray(0, 3 * PIECE), whole.subarray(3 * PIECE));
  const storing = t.store(bytes);
  await pause.reached;

  await t.toolbus.restart('orchestrator', 0);
  await t.toolbus.kill('orchestrator', 1);
  pause.open();

  expect(sha256(await t.read((await storing).id))).toBe(sha256(whole));
  expect(sha256(await collect(download.bytes))).toBe(sha256(whole));
  expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 2, bytes: 2 * whole.length });
});
