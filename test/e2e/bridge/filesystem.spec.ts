import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { calling } from '../agents/stage';
import { call } from '../calls/call-fixtures';
import { lastResult, MIB, picture } from '../files/calls-stage';
import { sha256 } from '../files/store-stage';
import { useBridge } from './bridge-stage';

const stage = useBridge();
const SERVER = require.resolve('@modelcontextprotocol/server-filesystem/dist/index.js');

test('an agent reads a text, writes one after approval, and sees a picture, through server-filesystem', async () => {
  const { api, agent, turn, finished, folder, start, read } = await stage();
  const [notes, copy, chart, scan] = ['notes.txt', 'copy.txt', 'chart.png', 'scan.png'].map((name) =>
    join(folder, name),
  );
  const [png, large] = [picture(), picture(20 * MIB)];
  writeFileSync(notes!, 'Grüße aus Bern');
  writeFileSync(chart!, png);
  writeFileSync(scan!, large);
  const bridge = start([
    '--prefix',
    'fs_',
    '--approval',
    'tag:destructive',
    '--',
    process.execPath,
    SERVER,
    folder,
  ]);
  await bridge.serving();
  expect(await api.get('/v1/tools/fs_read_text_file')).toMatchObject({
    parameters: { required: ['path'] },
    outputs: { schema: { type: 'object' } },
    annotations: { read_only: true },
    tags: ['bridge:secure-filesystem-server', 'read-only'],
  });

  const script = [
    calling('fs_read_text_file', { path: notes }),
    (request: any) =>
      calling('fs_write_file', { path: copy, content: JSON.parse(lastResult(request)).content }),
    calling('fs_read_media_file', { path: chart }),
    'Done.',
  ];
  const model = await agent({ tools: [{ match: 'fs_*' }] }, script, { accepts: ['image/*'] });
  const waiting = await turn({ user: 'ana' });
  expect(waiting.calls.map(({ status }: any) => status)).toEqual(['succeeded', 'awaiting_approval']);
  expect(existsSync(copy!)).toBe(false);
  await api.post(`/v1/calls/${waiting.calls[1].id}/approve`, {});
  const { calls, output } = await finished(waiting);
  expect([output, readFileSync(copy!, 'utf8')]).toEqual(['Done.', 'Grüße aus Bern']);

  const [{ file }] = calls[2].output._files;
  expect(await api.get(`/v1/files/${file.id}`)).toMatchObject({ media_type: 'image/png', user: 'ana' });
  expect(await read(file.id)).toEqual(png);
  expect(JSON.stringify(model.requests[3])).toContain(`data:image/png;base64,${png.toString('base64')}`);

  const scanned = await call(api, 'fs_read_media_file', { path: scan });
  expect(sha256(await read(scanned.output._files[0].file.id))).toBe(sha256(large));
  expect(await call(api, 'fs_read_text_file', { path: join(folder, 'absent.txt') })).toMatchObject({
    status: 'failed',
    output: expect.stringContaining('ENOENT'),
  });
  expect((await bridge.stop()).code).toBe(0);
});
