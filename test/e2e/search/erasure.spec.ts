import { fakeEndpoint, until } from '#testing';
import { useToolbus } from '../agents/stage';

const stage = useToolbus();

it("erases a tool's embedding with the tool, and the settings with the tenant", async () => {
  const { toolbus, api, using, tool } = await stage();
  const { url } = await using(
    fakeEndpoint(({ body }) => ({ body: { data: body.input.map(() => ({ embedding: [1, 2] })) } })),
  );
  await tool('a');
  await tool('b');
  await api.put('/v1/models/embedder', { provider: 'openai', model: 'small', base_url: url });
  await api.put('/v1/tool-search/settings', { embedding_model: 'embedder' });
  const rowsOf = async (table: string) =>
    (await toolbus.sql(`SELECT FROM registry.${table} WHERE tenant_id = $1`, [api.id])).length;
  await until('both embeddings', async () => (await rowsOf('tool_embeddings')) === 2);

  await api.delete('/v1/tools/a');
  expect(await rowsOf('tool_embeddings')).toBe(1);
  await toolbus.operator.delete(`/v1/tenants/${api.id}`);
  await until(
    'the erasure',
    async () => (await rowsOf('tool_embeddings')) + (await rowsOf('tool_search_settings')) === 0,
  );
});
