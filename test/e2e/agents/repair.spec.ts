import { calling, object, string, useToolbus } from './stage';

const stage = useToolbus();
const integer = { type: 'integer' };
const parameters = object({ count: integer, skus: { type: 'array', items: string } }, ['count', 'skus']);
const SLIPPED = { count: '2', skus: '["A1"]' };
const MEANT = { count: 2, skus: ['A1'] };
const REPAIRS = [
  { path: 'count', message: 'A string was read as a number.' },
  { path: 'skus', message: 'JSON inside a string was decoded.' },
];
const repair = { repair: true };
const outcomes = ({ calls }) => calls.map(({ status, error }) => error?.code ?? status);

test('a slip runs as it was meant, and the call and the history show that', async () => {
  const t = await stage();
  const shop = await t.tool('place_order', { parameters });
  const model = await t.agent({ tools: ['place_order'] }, [calling('PlaceOrder', SLIPPED), 'Done.'], repair);
  const turn = await t.turn();
  const repairs = [{ path: '', message: 'The tool was named "PlaceOrder".' }, ...REPAIRS];
  const call = { tool: 'place_order', arguments: MEANT, repairs };
  expect(turn.calls).toMatchObject([{ ...call, status: 'succeeded' }]);
  expect(shop.requests.map(({ body }) => body)).toEqual([MEANT]);
  expect(await t.api.get(`/v1/calls/${turn.calls[0].id}`)).toMatchObject(call);
  expect((await t.api.get('/v1/calls')).data).toMatchObject([call]);
  const asked = model.requests[1].messages.find(({ tool_calls }) => tool_calls).tool_calls[0].function;
  expect(asked).toEqual({ name: 'place_order', arguments: JSON.stringify(MEANT) });
});

test('without repair the slip is refused, and with it a valid call lists no repairs', async () => {
  const t = await stage();
  await t.tool('order', { parameters });
  await t.agent({ tools: ['order'] }, [calling('order', SLIPPED), calling('Order', MEANT), 'Sorry.']);
  expect(outcomes(await t.turn())).toEqual(['invalid_arguments', 'unknown_tool']);
  await t.agent({ tools: ['order'] }, [calling('order', MEANT), 'Done.'], repair);
  expect((await t.turn()).calls[0]).not.toHaveProperty('repairs');
});

test('repeats, once and approvals see the repaired call', async () => {
  const t = await stage();
  const both = { calls: [SLIPPED, MEANT].map((args) => ({ name: 'order', arguments: args })) };
  const shop = await t.tool('order', { parameters });
  await t.agent({ tools: ['order'], max_repeats: 1 }, [both, 'Done.'], repair);
  expect(outcomes(await t.turn())).toEqual(['succeeded', 'repeated_call']);

  await t.agent({ tools: [{ name: 'order', once: true }] }, [both, 'Done.'], repair);
  expect((await t.turn()).calls.filter((call) => call.repeat_of)).toHaveLength(1);
  expect(shop.requests).toHaveLength(2);

  const approval = { when: { properties: { count: { type: 'integer', minimum: 2 } } } };
  await t.agent({ tools: [{ name: 'order', approval }] }, [calling('order', SLIPPED), 'Done.'], repair);
  expect((await t.turn()).calls).toMatchObject([{ status: 'awaiting_approval', repairs: REPAIRS }]);
});

test('a hidden parameter is neither set nor named', async () => {
  const t = await stage();
  const shop = await t.tool('order', {
    parameters: object({ count: integer, account_id: string }, ['count']),
  });
  const tools = [{ name: 'order', inputs: { account_id: { visible: false, default: 'mine' } } }];
  await t.agent({ tools }, [calling('order', { Count: 1, accountId: 7 }), 'Done.'], repair);
  expect((await t.turn()).calls[0].repairs).toEqual([{ path: 'count', message: 'It was named "Count".' }]);
  expect(shop.requests[0].body).toEqual({ count: 1, accountId: 7, account_id: 'mine' });
});

test.each(['{"count":2,"skus":["A1"', '{"count":2,"skus":"A1"}', ''])(
  'the call %j, at which a reply was cut off, is not made',
  async (text) => {
    const t = await stage();
    const shop = await t.tool('order', { parameters: { ...parameters, required: [] } });
    const calls = [SLIPPED, text].map((args) => ({ name: 'order', arguments: args }));
    await t.agent({ tools: ['order'] }, [{ calls, finishReason: 'length' }, 'Sorry.'], repair);
    expect(outcomes(await t.turn())).toEqual(['succeeded', 'invalid_arguments']);
    expect(shop.requests).toHaveLength(1);
  },
);

test('a transition is repaired, and a tool of another state is not taken for a misspelling', async () => {
  const t = await stage();
  await t.tool('pay');
  await t.tool('Pay');
  const states = [
    { name: 'ask', tools: ['pay'], edges: [{ to: 'close', parameters }] },
    { name: 'close', tools: ['Pay'] },
  ];
  const script = [calling('Pay'), calling('Transition_To_Close', SLIPPED), 'Done.'];
  await t.agent({ states, starting_state: 'ask' }, script, repair);
  const turn = await t.turn();
  expect([turn.state, ...outcomes(turn)]).toEqual(['close', 'unknown_tool']);
  expect((await t.api.get(`/v1/conversations/${turn.conversation_id}`)).variables).toEqual(MEANT);
});

test("an OpenAI client's own tool gets the repaired call", async () => {
  const t = await stage();
  await t.agent({}, [calling('Order', SLIPPED)], repair);
  const { choices } = await t.api.post('/openai/v1/chat/completions', {
    model: 'agent',
    messages: [{ role: 'user', content: 'Two, please' }],
    tools: [{ type: 'function', function: { name: 'order', parameters } }],
  });
  expect(choices[0].message.tool_calls[0].function).toEqual({
    name: 'order',
    arguments: JSON.stringify(MEANT),
  });
});

test('a fork reads the repaired call, and does not make it again', async () => {
  const t = await stage();
  const shop = await t.tool('order', { parameters });
  const model = await t.agent({ tools: ['order'] }, [calling('order', SLIPPED), 'Done.', 'Yes.'], repair);
  const { conversation_id } = await t.turn();
  const fork = await t.api.post(`/v1/conversations/${conversation_id}/fork`, {});
  expect((await t.next({ conversation_id: fork.id })).output).toBe('Yes.');
  const asked = model.requests[2].messages.find(({ tool_calls }) => tool_calls).tool_calls[0].function;
  expect(asked).toEqual({ name: 'order', arguments: JSON.stringify(MEANT) });
  expect(shop.requests).toHaveLength(1);
});

test('a manual retry sends the repaired arguments, and lists the repairs', async () => {
  const t = await stage();
  const shop = await t.tool('order', { parameters }, { status: 400 });
  await t.agent({ tools: ['order'] }, [calling('order', SLIPPED), 'Sorry.'], repair);
  const { calls } = await t.turn();
  expect(await t.api.post(`/v1/calls/${calls[0].id}/retry`, {})).toMatchObject({ repairs: REPAIRS });
  expect(shop.requests.map(({ body }) => body)).toEqual([MEANT, MEANT]);
});
