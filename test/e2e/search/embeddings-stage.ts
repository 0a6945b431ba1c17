import { type EndpointReply, fakeEndpoint, type FakeEndpoint, type ToolbusOptions, until } from '#testing';
import { taking, useRegistry } from './registry-stage';

export const SETTINGS = '/v1/tool-search/settings';
const TOPICS = [/weather|umbrella/i, /invoice|owe/i, /music|song/i];
export const TOOLS = {
  forecast: { description: 'The weather', ...taking('internal_station') },
  bills: { description: 'Open invoices' },
  play: { description: 'Music' },
};

export function useEmbeddings(options: ToolbusOptions = {}) {
  const stage = useRegistry({ ...options, env: { TOOLBUS_SWEEP_MS: '50', ...options.env } });
  const endpoints: FakeEndpoint[] = [];
  afterEach(() => Promise.all(endpoints.splice(0).map((endpoint) => endpoint.stop())));

  /** A tenant with three tools, and a model with a dimension for each topic. `fault` may answer in its place. */
  return async function embedding(modelFields: object = {}) {
    const staged = await stage();
    const { api } = staged;
    const model: { fault?: (input: string[]) => EndpointReply | Promise<EndpointReply> | undefined } = {};
    const endpoint = await fakeEndpoint(({ body: { input } }) => {
      const data = input.map((text, index) => ({
        index,
        embedding: TOPICS.map((topic) => (topic.test(text) ? 1 : 0.1)),
      }));
      return model.fault?.(input) ?? { body: { data: data.reverse() } };
    });
    endpoints.push(endpoint);
    const definition = {
      provider: 'openai-compatible',
      model: 'small',
      base_url: `${endpoint.url}/v1`,
      ...modelFields,
    };
    await staged.tools(TOOLS);
    await api.put('/v1/models/embedder', definition);
    const progress = (isReached: (embeddings: any) => unknown) =>
      until('the embeddings', async () => {
        const { embeddings } = await api.get(SETTINGS);
        return isReached(embeddings) && embeddings;
      });
    const embedded = () => progress(({ pending }) => pending === 0);
    return {
      ...staged,
      model,
      endpoint,
      definition,
      progress,
      embedded,
      sent: () => endpoint.requests.flatMap(({ body }) => body.input),
      name: () => api.put(SETTINGS, { embedding_model: 'embedder' }),
      async enable() {
        await api.put(SETTINGS, { embedding_model: 'embedder' });
        await embedded();
      },
    };
  };
}
