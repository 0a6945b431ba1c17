import { ensureBuilt, fakeEndpoint, type FakeEndpoint } from '#testing';
import { string, useToolbus } from '../agents/stage';

export const json = (schema: object) => ({ required: true, content: { 'application/json': { schema } } });
export const query = (name: string, schema: object = string) => ({ name, in: 'query', schema });
export const get = (operationId: string, ...parameters: object[]) => ({ get: { operationId, parameters } });
export const actions = (report: any) =>
  Object.fromEntries(report.tools.map((tool: any) => [tool.name, tool.action]));

/** One Toolbus for the file, and for each test an API that serves `published` at `/spec`. */
export function useShop() {
  const stage = useToolbus(async () => (await ensureBuilt(), { ownPublicUrl: true }));
  const shop = {} as FakeEndpoint & { published: unknown };
  beforeEach(async () => {
    const endpoint = await fakeEndpoint(({ path, headers }) => ({
      body: path === '/spec' ? shop.published : { saw: headers.authorization },
    }));
    Object.assign(shop, endpoint);
  });
  afterEach(() => shop.stop());

  const documentOf = (paths: object, rest: object = {}) => ({
    openapi: '3.0.3',
    servers: [{ url: `${shop.url}/v1` }],
    paths,
    ...rest,
  });

  async function shopper(plan?: { plan: 'starter' }) {
    const staged = await stage(plan);
    const { api } = staged;
    return {
      ...staged,
      save: (fields: object) => api.post('/v1/imports/openapi', { name: 'shop', ...fields }),
      attempt: (fields: object) => api.send('POST', '/v1/imports/openapi', { name: 'shop', ...fields }),
      refresh: (fields: object = {}) => api.send('POST', '/v1/imports/shop/refresh', fields),
      names: async () => (await api.get('/v1/tools')).data.map((tool: any) => tool.name),
      read: (id: string) => api.get(`/v1/tools/shop_${id}`),
      edit: async (name: string, fields: object) =>
        api.put(`/v1/tools/${name}`, { ...(await api.get(`/v1/tools/${name}`)), ...fields }),
      async sent(tool: string, args: unknown) {
        const call = await api.post('/v1/calls', { tool, arguments: args });
        expect(call).toMatchObject({ status: 'succeeded' });
        return { ...shop.requests.at(-1)!, output: call.output };
      },
    };
  }
  return { shop, documentOf, shopper };
}
