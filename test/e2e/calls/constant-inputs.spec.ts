import { calling, object, useToolbus } from '../agents/stage';

const stage = useToolbus();

test('a hidden input with one possible value is masked in a reply unless it is marked public', async () => {
  const { tool, agent, turn } = await stage();
  const parameters = object({ format: { const: 'json', 'x-public': true }, shop: { const: 'harbour' } });
  const inputs = {
    format: { default: 'json', visible: false },
    shop: { default: 'harbour', visible: false },
  };
  const endpoint = await tool('stock', { parameters, inputs }, { body: 'As json, for harbour' });
  const model = await agent({ tools: ['stock'] }, [calling('stock'), 'Done.']);
  await turn();
  expect(endpoint.requests[0]!.body).toEqual({ format: 'json', shop: 'harbour' });
  expect(model.requests[1].messages.at(-1).content).toBe('As json, for [hidden]');
});
