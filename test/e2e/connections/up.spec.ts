import { join } from 'node:path';
import { createClient, temporaryDirectory, UpInstance } from '#testing';
import { headingOf, pathOf, visit } from './accounts';

const home = temporaryDirectory();
let up: UpInstance | undefined;

afterAll(async () => {
  await up?.signalGroup('SIGTERM');
  await home.remove();
});

test('under `toolbus up` a link works with no setting', async () => {
  up = await UpInstance.launch(join(home.path, 'data'), { args: ['--no-demo'] });
  await up.printed('Toolbus is running');
  const { api_key } = await up.client('operator').post('/v1/tenants', { name: 'Acme', plan: 'master' });
  const api = createClient(up.url, api_key);
  await api.put('/v1/connectors/mail', { type: 'key' });

  const { url } = await api.post(`${pathOf('ann')}/link`);

  expect(new URL(url).origin).toBe(up.url);
  expect(headingOf(await visit(url, { key: 'sk-1' }))).toBe('Connected');
});
