import { type EndpointReply, until } from '#testing';
import { useEmbeddings } from './embeddings-stage';

const embedding = useEmbeddings({
  services: ['gateway', 'registry'],
  processes: true,
  env: { TOOLBUS_LEASE_MS: '3000' },
});

it('keeps what it had embedded through a crash, and sends only the unanswered request again', async () => {
  const { toolbus, model, saveTool, enable, embedded, search, sent } = await embedding();
  await enable();
  model.fault = () => new Promise<EndpointReply>(() => undefined);
  await saveTool('radio', { description: 'A song' });
  await until('the request for the new tool', () => sent().length === 4);

  await toolbus.kill('registry');
  model.fault = undefined;
  await toolbus.start('registry');

  expect(await embedded()).toEqual({ done: 4, pending: 0 });
  expect(sent().slice(3)).toEqual(['radio: A song', 'radio: A song']);
  await until('a search by meaning', async () => (await search('umbrella')).includes('forecast'));
  expect(await search('music')).toEqual(['play', 'radio']);
});
