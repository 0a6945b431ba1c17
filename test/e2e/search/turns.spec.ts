import { gate, until } from '#testing';
import { calling, object, offered, string } from '../agents/stage';
import { foundIn, lastResult, SEARCH_ALL, searching, useSearchingTurns } from './turns-stage';

const stage = useSearchingTurns();
const user = (content: string) => ({ role: 'user', content });
const named = (name: string) => ({ type: 'function', function: { name } });

test('a model gets what fits the message, searches for more, and calls both', async () => {
  const t = await stage();
  const both = { calls: [{ name: 'refund_payment' }, { name: 'track_parcel' }] };
  const tools = ['weather_forecast', ...SEARCH_ALL.tools];
  const model = await t.agent({ tools }, [searching('track a parcel'), both, 'Done.']);

  const events = await (await t.stream({ input: 'I want a refund' })).all();

  const always = ['weather_forecast', 'search_tools', 'refund_payment'];
  expect(model.requests.map(offered)).toEqual([
    always,
    [...always, 'track_parcel'],
    [...always, 'track_parcel'],
  ]);
  expect(events.filter(({ event }) => event === 'tools.found').map(({ data }) => data)).toEqual([
    { tools: ['refund_payment'] },
    { query: 'track a parcel', tools: ['track_parcel'] },
  ]);
  const turn = events.at(-1)!.data;
  const [, search, result] = await t.messages(turn);
  expect([search.tool_calls[0].arguments, JSON.parse(result.content)]).toEqual([
    { query: 'track a parcel' },
    { tools: [{ name: 'track_parcel', description: 'Locates shipments' }] },
  ]);
  expect(turn.calls.map(({ tool, status }: any) => `${tool} ${status}`)).toEqual([
    'refund_payment succeeded',
    'track_parcel succeeded',
  ]);
  expect((await t.usage((usage) => usage.model_calls === 3 && usage.tool_calls >= 2)).tool_calls).toBe(2);
});

describe('found tools', () => {
  test('keep their order over turns and in forks', async () => {
    const t = await stage();
    const model = await t.agent(SEARCH_ALL, (_, index) => (index === 1 ? searching('parcel') : 'Yes.'));
    const first = await t.turn({ input: 'hi' });
    const second = await t.next(first, { input: 'The weather?' });
    await t.next(first, { input: 'Book it, and the weather again' });
    for (const fields of [{}, { after_turn: second.id }, { after_turn: first.id }]) {
      const fork = await t.api.post(`/v1/conversations/${first.conversation_id}/fork`, fields);
      await t.next({ conversation_id: fork.id }, { input: 'A refund' });
    }
    expect(model.requests.map(foundIn)).toEqual([
      [],
      ['weather_forecast'],
      ['weather_forecast', 'track_parcel'],
      ['weather_forecast', 'track_parcel', 'book_table'],
      ['weather_forecast', 'track_parcel', 'book_table', 'refund_payment'],
      ['weather_forecast', 'track_parcel', 'refund_payment'],
      ['refund_payment'],
    ]);
  });

  test('keep their definitions through a turn, and the next turn sees what has changed', async () => {
    const t = await stage();
    const saving = gate();
    const script = [
      searching('refund parcel'),
      { ...searching('refund'), hold: saving },
      calling('refund_payment'),
      'Done.',
      calling('refund_payment'),
      'Again.',
    ];
    const model = await t.agent(SEARCH_ALL, script);
    const started = await t.turn({ wait: false });
    await saving.reached;
    await t.save('refund_payment', { description: 'Newer' });
    await t.api.delete('/v1/tools/track_parcel');
    saving.open();

    const first = await t.finished(started);
    const second = await t.next(first);

    expect([first, second].map(({ calls }) => calls[0].tool_version)).toEqual([1, 2]);
    expect(model.requests[3].tools).toEqual(model.requests[1].tools);
    expect(model.requests[4].tools.slice(1).map((tool: any) => tool.function.description)).toEqual(['Newer']);
  });

  test('are taken away when the agent no longer reaches them, or no longer searches', async () => {
    const t = await stage();
    const model = await t.agent(SEARCH_ALL, [
      searching('refund parcel'),
      'Yes.',
      calling('refund_payment'),
      'No.',
      calling('track_parcel'),
      'No.',
    ]);
    const first = await t.turn();
    await t.api.put('/v1/agents/agent', { model: 'fake', tools: [{ match: 'track*', search: true }] });
    const second = await t.next(first);
    await t.api.put('/v1/agents/agent', { model: 'fake' });
    const third = await t.next(first);
    expect([offered(model.requests[2]), offered(model.requests[4])]).toEqual([
      ['search_tools', 'track_parcel'],
      [],
    ]);
    expect([second, third].map(({ calls }) => calls[0].error.code)).toEqual(['unknown_tool', 'unknown_tool']);
  });

  test("have the pattern's hidden inputs, approval and once", async () => {
    const t = await stage();
    await t.save('refund_payment', { parameters: object({ ref: string, ledger: string }) });
    const inputs = { ledger: { visible: false, default: '{vars.books}' } };
    const tools = [{ match: 'refund*', search: true, approval: true, once: true, inputs }];
    const refund = calling('refund_payment', { ref: '7' });
    const model = await t.agent({ tools }, [searching('refund'), refund, refund, 'Done.']);

    const waiting = await t.turn({ variables: { books: 'L-9931' } });
    expect([waiting.status, t.endpoint.requests]).toEqual(['waiting', []]);
    await t.api.post(`/v1/calls/${waiting.calls[0].id}/approve`);

    expect((await t.finished(waiting)).calls[1].repeat_of).toBe(waiting.calls[0].id);
    expect(t.endpoint.requests.map(({ body }) => body)).toEqual([
      expect.objectContaining({ ledger: 'L-9931' }),
    ]);
    expect(JSON.stringify(model.requests)).not.toMatch(/ledger|L-9931/);
  });

  test('are repaired, and bounded by max_repeats', async () => {
    const t = await stage();
    const refund = calling('Refund_Payment', { ref: 7 });
    const script = [calling('functions.search_tools', { Query: 'refund' }), refund, refund, 'Done.'];
    await t.agent({ ...SEARCH_ALL, max_repeats: 1 }, script, { repair: true });
    const { calls } = await t.turn();
    expect(calls.map(({ tool, status, error }: any) => [tool, error?.code ?? status])).toEqual([
      ['refund_payment', 'succeeded'],
      ['refund_payment', 'repeated_call'],
    ]);
  });

  test('go by their aliases, in the result as in the offer', async () => {
    const t = await stage();
    await t.save('crm.contacts.merge');
    const callFound = (request: any) => calling(JSON.parse(lastResult(request)).tools[0].name);
    const model = await t.agent(SEARCH_ALL, [searching('merge contacts'), callFound, 'Done.']);
    expect((await t.turn()).calls[0]).toMatchObject({ tool: 'crm.contacts.merge', status: 'succeeded' });
    expect(JSON.parse(lastResult(model.requests[1])).tools[0].name).toBe(foundIn(model.requests[1])[0]);
  });

  test('are offered in the turn that answers a background result', async () => {
    const t = await stage();
    const working = gate();
    await t.tool('export_archive', { background: true }, () => working.wait().then(() => ({})));
    const model = await t.agent(SEARCH_ALL, [calling('export_archive'), 'Started.', 'Done.']);
    const turn = await t.turn({ input: 'export' });
    working.open();
    await t.nthTurn(turn, 1);
    expect(model.requests.map(foundIn)).toEqual(Array(3).fill(['export_archive']));
  });
});

describe('a search', () => {
  test('must come before a call, whose refusal does not tell whether the tool exists', async () => {
    const t = await stage();
    const calls = ['refund_payment', 'no_such_thing'].map((name) => ({ name }));
    await t.agent(SEARCH_ALL, [{ calls: [...searching('refund').calls, ...calls] }, 'Sorry.']);
    const turn = await t.turn();
    const [existing, missing] = turn.calls.map(({ tool, error }: any) => error.message.replace(tool, ''));
    expect([existing, t.endpoint.requests]).toEqual([missing, []]);
    expect(existing).toContain('must first be found with search_tools');
  });

  test('with bad arguments, or past the limit of a reply, is explained to the model', async () => {
    const t = await stage();
    const bad = [{}, { query: ' ' }, { query: ['refund'] }, '{"query": "ref'];
    const queries = [
      'parcel',
      'parcel',
      `${'x '.repeat(500_000)} refund`,
      ...'abcdef'.split('').map((letter) => `zz${letter}`),
      'weather',
    ];
    const calls = [...bad, ...queries.map((query) => ({ query }))].map((args) => ({
      name: 'search_tools',
      arguments: args,
    }));
    const model = await t.agent(SEARCH_ALL, [{ calls }, 'Done.']);

    expect((await t.turn()).calls).toEqual([]);

    const results = model.requests[1].messages.slice(-calls.length).map(({ content }: any) => content);
    const expected = [
      ...Array(3).fill('"query" must be a text'),
      'one JSON object',
      'track_parcel',
      'track_parcel',
      'refund_payment',
      ...Array(6).fill('No further tool fits'),
      'only 8',
    ];
    expect(results).toEqual(expected.map((part) => expect.stringContaining(part)));
    expect(foundIn(model.requests[1])).toEqual(['track_parcel', 'refund_payment']);
  });

  test('that never ends is stopped by max_steps', async () => {
    const t = await stage();
    await t.agent({ ...SEARCH_ALL, max_steps: 3 }, () => searching('refund'));
    expect(await t.turn()).toMatchObject({ stop_reason: 'max_steps', usage: { model_calls: 3 } });
  });

  test('finds nothing once the agent has been deleted, and the turn goes on', async () => {
    const t = await stage();
    const deleting = gate();
    await t.agent(SEARCH_ALL, [
      { ...searching('parcel'), hold: deleting },
      calling('refund_payment'),
      'Done.',
    ]);
    const started = await t.turn({ input: 'refund', wait: false });
    await deleting.reached;
    await t.api.delete('/v1/agents/agent');
    deleting.open();
    expect(await t.finished(started)).toMatchObject({ output: 'Done.', calls: [{ status: 'succeeded' }] });
  });
});

describe('the limits', () => {
  const words =
    'amber birch cedar delta ember fjord grove heron ivory jade kelp lotus maple nectar onyx pearl quartz raven'.split(
      ' ',
    );
  const groupsIn = (names: string[]) => [...new Set(names.map((name) => name.split('_')[0]))];

  test('at most ten are offered unasked, and one that was called stays', async () => {
    const t = await stage();
    await t.saveGroups(words.slice(0, 3), 7);
    const model = await t.agent(SEARCH_ALL, [
      (request) => calling(foundIn(request)[2]!),
      'Yes.',
      'Yes.',
      'Yes.',
    ]);
    const first = await t.turn({ input: 'amber' });
    for (const input of ['birch', 'cedar']) await t.next(first, { input });
    const [one, , two, three] = model.requests.map(foundIn);
    expect([one!.length, two!.slice(0, 5), groupsIn(three!)]).toEqual([5, one, words.slice(0, 3)]);
    expect(three!.slice(0, -5)).toEqual([one![2], ...two!.slice(5)]);
  });

  test('a step has at most 128, and the least recently used give way', async () => {
    const t = await stage();
    await t.saveGroups(words, 8);
    const searches = (some: string[]) => ({ calls: some.flatMap((word) => searching(word).calls) });
    const script = [
      searching('amber'),
      searching('birch'),
      searches(words.slice(2, 10)),
      calling('amber_3'),
      searches(words.slice(10)),
      'Done.',
    ];
    const model = await t.agent(SEARCH_ALL, script);
    await t.turn();
    const last = offered(model.requests.at(-1));
    expect([last.length, last.filter((name: string) => /amber|birch/.test(name))]).toEqual([
      128,
      ['amber_3'],
    ]);
    expect(last.filter((name: string) => name.startsWith('raven'))).toHaveLength(8);
  });

  test('a message adds only what fits its budget, and a small window only the most recent', async () => {
    const t = await stage();
    const parameters = object({ note: { ...string, description: 'some words '.repeat(400) } });
    await t.saveGroups(['amber', 'birch'], 5, { parameters });
    const model = await t.agent(SEARCH_ALL, ['Yes.', searching('amber'), searching('birch'), 'Yes.']);
    await t.turn({ input: 'amber' });
    expect(foundIn(model.requests[0])).toHaveLength(2);

    await t.api.put('/v1/models/fake', { ...model.definition, context_tokens: 5000 });
    expect((await t.turn()).output).toBe('Yes.');
    expect(model.requests.slice(2).map((request) => groupsIn(foundIn(request)))).toEqual([
      ['amber'],
      ['birch'],
    ]);
  });

  test('a window that only the provider knows is learned', async () => {
    const t = await stage();
    const parameters = object({ note: { ...string, description: 'some words '.repeat(400) } });
    await t.saveGroups(['amber'], 8, { parameters });
    const model = await t.agent(SEARCH_ALL, (request, index) => {
      const tokens = Math.round(JSON.stringify(request).length / 4);
      const message = `This model's maximum context length is 4096 tokens. However, your messages resulted in ${tokens} tokens.`;
      if (tokens > 4096) return { error: { status: 400, message } };
      return index === 0 ? searching('amber') : 'Yes.';
    });
    expect((await t.turn()).output).toBe('Yes.');
    expect(groupsIn(foundIn(model.requests.at(-1)))).toEqual(['amber']);
  });
});

describe('states and hand-offs', () => {
  test("a state's tools are offered only there, with its overrides, and again on a return", async () => {
    const t = await stage();
    const tools = [{ match: 'track*', search: true }];
    const desk = [
      { match: 'refund*', search: true },
      { match: 'track*', search: true, description: 'At the desk' },
    ];
    const states = [
      { name: 'hall', edges: [{ to: 'desk' }] },
      { name: 'desk', tools: desk, edges: [{ to: 'hall' }] },
    ];
    const [toDesk, toHall] = [calling('transition_to_desk'), calling('transition_to_hall')];
    const script = [
      toDesk,
      { calls: [...toHall.calls, { name: 'refund_payment' }] },
      calling('refund_payment', { ref: '2' }),
      'No.',
      toDesk,
      'Yes.',
    ];
    const model = await t.agent({ tools, states, starting_state: 'hall' }, script);

    const turn = await t.turn({ input: 'parcel refund' });
    await t.next(turn);

    const [hall, atDesk] = [['track_parcel'], ['track_parcel', 'refund_payment']];
    expect(model.requests.map(foundIn)).toEqual([hall, atDesk, hall, hall, hall, atDesk]);
    expect(model.requests.map((request) => JSON.stringify(request.tools).includes('At the desk'))).toEqual([
      false,
      true,
      false,
      false,
      false,
      true,
    ]);
    expect(turn.calls.map(({ status }: any) => status)).toEqual(['succeeded', 'failed']);
  });

  test('a state that names tools changes no found definition, and its own entry takes the place of one', async () => {
    const t = await stage();
    const saving = gate();
    const states = [
      { name: 'hall', edges: [{ to: 'desk' }] },
      { name: 'desk', tools: [{ name: 'track_parcel', approval: true }] },
    ];
    const both = { calls: [{ name: 'refund_payment' }, { name: 'track_parcel' }] };
    await t.agent({ ...SEARCH_ALL, states, starting_state: 'hall' }, [
      { ...calling('transition_to_desk'), hold: saving },
      both,
    ]);
    const started = await t.turn({ input: 'refund parcel', wait: false });
    await saving.reached;
    await t.save('refund_payment', { description: 'Newer' });
    saving.open();
    const waiting = await until('the turn to wait', async () => {
      const turn = await t.api.get(`/v1/turns/${started.id}`);
      return turn.status === 'waiting' && turn;
    });
    expect(waiting.calls).toMatchObject([
      { status: 'succeeded', tool_version: 1 },
      { status: 'awaiting_approval' },
    ]);
  });

  test('the next agent keeps only the found tools that it reaches, with its own approval', async () => {
    const t = await stage();
    const script = [searching('weather parcel'), calling('handoff_to_billing'), calling('track_parcel')];
    const model = await t.agent(
      {
        tools: [
          { match: 'track*', search: true },
          { match: 'weather*', search: true },
        ],
      },
      script,
    );
    const tools = [
      { match: 'refund*', search: true },
      { match: 'track*', search: true, approval: true },
    ];
    await t.api.put('/v1/agents/billing', { model: 'fake', tools });
    await t.api.put('/v1/agents/agent', {
      model: 'fake',
      tools: [
        { match: 'track*', search: true },
        { match: 'weather*', search: true },
      ],
      handoffs: ['billing'],
    });

    const turn = await t.turn({ input: 'refund' });

    expect(foundIn(model.requests[2])).toEqual(['track_parcel', 'refund_payment']);
    expect(turn.calls[0].status).toBe('awaiting_approval');
  });

  test("a workflow's agent node searches for its prompt", async () => {
    const t = await stage();
    await t.agent(SEARCH_ALL, [calling('book_table'), 'Booked.']);
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'ask', agent: 'agent', prompt: 'Book for two' }] });
    expect((await t.api.post('/v1/workflow-runs', { workflow: 'flow' })).output).toBe('Booked.');
    expect(t.endpoint.requests.map(({ path }) => path)).toEqual(['/book_table']);
  });
});

test('tool_choice may name a tool that has not been found, but none that the agent cannot reach', async () => {
  const t = await stage();
  const model = await t.agent({ tools: [{ match: 'refund*', search: true }] }, [
    calling('refund_payment'),
    'Done.',
  ]);
  const turn = await t.turn({ tool_choice: named('refund_payment') });
  expect([model.requests.map(offered), turn.calls[0].status]).toEqual([
    [['refund_payment'], ['search_tools', 'refund_payment']],
    'succeeded',
  ]);

  const refusalOf = async (name: string) =>
    (await t.api.send('POST', '/v1/turns', { agent: 'agent', tool_choice: named(name) })).body.detail;
  expect(await refusalOf('track_parcel')).toMatch(/must be a tool that the agent can search for/);
  expect(await refusalOf('track_parcel')).toBe(await refusalOf('no_such_thing'));
});

describe('at the OpenAI-compatible API', () => {
  test("the tools of the client's earlier messages are found again, in the same order", async () => {
    const t = await stage();
    const model = await t.agent(SEARCH_ALL, () => 'Sure?');
    const messages: object[] = [];
    for (const content of ['weather', 'refund', 'Yes']) {
      messages.push(user(content));
      messages.push((await t.chat(messages)).body.choices[0].message);
    }
    const both = ['weather_forecast', 'refund_payment'];
    expect(model.requests.map(foundIn)).toEqual([['weather_forecast'], both, both]);
  });

  test("what was found stays offered after the client's own call, and what was called in later requests too", async () => {
    const t = await stage();
    const script = [
      searching('parcel'),
      searching('refund'),
      calling('refund_payment'),
      calling('confirm'),
      'Done.',
      'Bye.',
    ];
    const model = await t.agent(SEARCH_ALL, script);
    const fields = { tools: [named('confirm')] };
    const { message } = (await t.chat([user('Hi')], fields)).body.choices[0];
    const messages = [
      user('Hi'),
      message,
      { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Yes' },
    ];
    await t.chat(messages, fields);
    await t.chat([...messages, { role: 'assistant', content: 'Done.' }, user('Thanks')], fields);

    const all = ['confirm', 'track_parcel', 'refund_payment'];
    expect(model.requests.slice(3).map(foundIn)).toEqual([all, all, ['confirm', 'refund_payment']]);
  });

  test('a tool that was called keeps its place in later requests', async () => {
    const t = await stage();
    const script = [searching('parcel'), calling('track_parcel'), calling('confirm'), 'Done.', 'Yes.'];
    const model = await t.agent(SEARCH_ALL, script);
    const fields = { tools: [named('confirm')] };
    const { message } = (await t.chat([user('weather')], fields)).body.choices[0];
    const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Yes' };
    const messages = [user('weather'), message, result];
    await t.chat(messages, fields);
    await t.chat([...messages, { role: 'assistant', content: 'Done.' }, user('refund')], fields);

    const first = ['confirm', 'weather_forecast', 'track_parcel'];
    expect(model.requests.slice(3).map(foundIn)).toEqual([first, [...first, 'refund_payment']]);
  });

  test("a client's tool cannot be search_tools, and takes the place of a searchable one of its name", async () => {
    const t = await stage();
    const model = await t.agent(SEARCH_ALL, [searching('refund'), calling('refund_payment')]);
    const refused = await t.chat([user('Hi')], { tools: [named('search_tools')] });
    expect([refused.status, refused.body.error.message]).toEqual([
      400,
      expect.stringContaining("one of the agent's tools"),
    ]);

    const { body } = await t.chat([user('refund')], { tools: [named('refund_payment')] });

    expect([body.choices[0].message.tool_calls[0].function.name, t.endpoint.requests]).toEqual([
      'refund_payment',
      [],
    ]);
    expect(JSON.stringify(model.requests)).not.toContain('Returns money');
  });
});
