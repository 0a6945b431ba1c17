import { type EndpointReply, until } from '#testing';
import { SETTINGS, TOOLS, useEmbeddings } from './embeddings-stage';
import { namesOf, taking } from './registry-stage';

const embedding = useEmbeddings();

it('finds by meaning and by words, for a client and for a turn', async () => {
  const { api, enable, search, agent, find, sent } = await embedding();
  expect(await search('Do I need an umbrella?')).toEqual([]);
  await enable();
  expect(await api.get(SETTINGS)).toEqual({
    embedding_model: 'embedder',
    embeddings: { done: 3, pending: 0 },
  });
  expect(await search('Do I need an umbrella?')).toEqual(['forecast']);
  expect(await search('An umbrella, and play')).toEqual(['forecast', 'play']);
  expect(await search('Hello!')).toEqual([]);

  await agent({
    tools: [
      { match: 'bills', search: true },
      { match: 'play', search: true },
    ],
  });
  const { ranked } = await find({ search: { query: 'What do I owe for the umbrella?', limit: 5 } });
  expect(namesOf(ranked.map(({ tool }) => tool))).toEqual(['bills']);
  expect(sent().join()).not.toMatch(/station|Hello/);

  expect(await api.put(SETTINGS, { embedding_model: null })).toEqual({ embedding_model: null });
  expect(await search('Do I need an umbrella?')).toEqual([]);
});

it('embeds a text once for a model, whichever replica does it', async () => {
  const { api, tools, saveTool, enable, embedded, definition, sent } = await embedding();
  await tools(Object.fromEntries(Array.from({ length: 150 }, (_, n) => [`t${n}`, {}])));
  await enable();
  expect([sent().length, new Set(sent()).size]).toEqual([153, 153]);

  await saveTool('bills', { ...TOOLS.bills, timeout_ms: 5 });
  await saveTool('play', { description: 'A song' });
  await api.put('/v1/models/embedder', { ...definition, api_key: 'another-key' });
  await embedded();
  await api.put(SETTINGS, {});
  await enable();
  expect(sent().slice(153)).toEqual(['play: A song']);

  await api.put('/v1/models/embedder', { ...definition, options: { dimensions: 3 } });
  await embedded();
  expect(sent()).toHaveLength(154 + 153);
});

it("follows a workflow's description", async () => {
  const { api, saveTool, enable, embedded, search } = await embedding();
  const workflow = { ...taking('a'), nodes: [{ id: 'a', tool: 'bills' }] };
  await api.put('/v1/workflows/flow', { ...workflow, description: 'Nothing yet' });
  await saveTool('run', { target: { type: 'workflow', name: 'flow' } });
  await enable();
  await api.put('/v1/workflows/flow', { ...workflow, description: 'Weather for sailors' });
  await embedded();
  expect(await search('umbrella')).toEqual(['forecast', 'run']);
  expect((await search('sailors'))[0]).toBe('run');
});

it("sends the model's key, headers and options, and shows no key in an error", async () => {
  const fields = { api_key: 'sk-literal-key', headers: { 'X-Team': 'blue' }, options: { dimensions: 3 } };
  const { model, name, progress, embedded, endpoint } = await embedding(fields);
  model.fault = () => ({ status: 401, body: 'Wrong key sk-literal-key\0' });
  await name();
  expect(await progress(({ error }) => error)).toEqual({
    done: 0,
    pending: 3,
    error: 'The model answered 401: Wrong key [redacted] ',
  });
  expect(endpoint.requests[0]).toMatchObject({
    path: '/v1/embeddings',
    headers: { authorization: 'Bearer sk-literal-key', 'x-team': 'blue' },
    body: { model: 'small', dimensions: 3 },
  });
  model.fault = undefined;
  expect(await embedded()).toEqual({ done: 3, pending: 0 });
});

it.each([
  ['<html>', 'not JSON'],
  [{ data: [{ embedding: 'AAAA' }] }, 'not a list of embeddings'],
  [{ data: [{ embedding: [1] }] }, 'does not hold 3 embeddings'],
])('reports the reply %j, and searches by words', async (body, expected) => {
  const { model, name, progress, search } = await embedding();
  model.fault = () => ({ body });
  await name();
  expect((await progress(({ error }) => error)).error).toContain(expected);
  expect(await search('weather')).toEqual(['forecast']);
});

it('passes over a text that the model refuses', async () => {
  const { model, enable, search } = await embedding();
  model.fault = (input) =>
    /invoices|unfit/.test(input.join()) ? { status: 400, body: 'Too long' } : undefined;
  await enable();
  expect(await search('unfit music')).toEqual(['play']);
  expect(await search('umbrella bills')).toEqual(['bills', 'forecast']);
});

it.each([
  ['down', () => ({ status: 503 })],
  ['silent', () => new Promise<EndpointReply>(() => undefined)],
])('uses words while the model is %s, and stops asking it for queries', async (_, fault) => {
  const { model, enable, search, sent } = await embedding();
  await enable();
  model.fault = fault;
  for (let n = 0; n < 12; n++) expect(await search('umbrella music')).toEqual(['play']);
  // Once by each replica.
  expect(sent().filter((text) => text === 'umbrella music').length).toBeLessThanOrEqual(2);

  model.fault = undefined;
  await until('the model to be used again', async () => (await search('umbrella')).includes('forecast'));
});

it('keeps its model from being deleted or made unfit, and is audited', async () => {
  const { api, enable } = await embedding();
  for (const [embedding_model, reason] of [
    ['none', 'does not exist'],
    ['main', 'has no /embeddings'],
  ])
    expect((await api.send('PUT', SETTINGS, { embedding_model })).body.detail).toContain(reason);
  await enable();
  await api.put(SETTINGS, await api.get(SETTINGS));
  expect((await api.send('DELETE', '/v1/models/embedder')).status).toBe(409);
  expect((await api.send('PUT', '/v1/models/embedder', { provider: 'anthropic', model: 'a' })).status).toBe(
    409,
  );
  await api.put(SETTINGS, { embedding_model: null });
  await api.delete('/v1/models/embedder');
  const { data } = await api.get('/v1/audit?action=tool_search.save_settings');
  expect(data.map(({ details }) => details.embedding_model)).toEqual([null, 'embedder']);
});
