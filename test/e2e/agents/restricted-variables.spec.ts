import { calling, object, useToolbus } from './stage';

const stage = useToolbus();

test('a variable that fills a credential still works after a reply has handed it back', async () => {
  const t = await stage();
  const shop = await t.tool('orders', {}, ({ headers }) => ({
    body: { token: headers.authorization!.slice(7) },
  }));
  await t.api.put('/v1/tools/orders', {
    target: { type: 'webhook', url: shop.url, api_key: '{vars.token}' },
    outputs: { variables: { token: 'token' } },
  });
  await t.agent({ tools: ['orders'] }, [calling('orders'), calling('orders'), 'Done.']);
  const turn = await t.turn({ variables: { token: 'open-sesame', name: 'Kim' } });
  expect(shop.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(2).fill('Bearer open-sesame'),
  );
  expect((await t.api.get(`/v1/conversations/${turn.conversation_id}`)).variables).toEqual({
    token: '[redacted]',
    name: 'Kim',
  });
});

test('what a model has read, or is not hidden in a captured object, stays readable', async () => {
  const t = await stage();
  const found = { id: 'customer-77', profile: { name: 'Kimberley', ssn: '078-05-1120' } };
  await t.tool(
    'find',
    { outputs: { hidden: ['profile.ssn'], variables: { id: 'id', profile: 'profile' } } },
    { body: found },
  );
  const parameters = object({ id: {}, profile: {} });
  await t.tool('bill', { parameters, inputs: { id: { default: '{vars.id}', visible: false } } });
  await t.tool(
    'show',
    { parameters, inputs: { id: { default: '{vars.id}' }, profile: { default: '{vars.profile}' } } },
    ({ body }) => ({ body }),
  );
  const model = await t.agent({ tools: ['find', 'bill', 'show'] }, [
    calling('find'),
    calling('show'),
    'Done.',
  ]);
  await t.turn();
  expect(JSON.parse(model.requests[2].messages.at(-1).content)).toEqual({
    ...found,
    profile: { name: 'Kimberley', ssn: '[hidden]' },
  });
});
