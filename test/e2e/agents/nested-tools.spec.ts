import { connect } from '#sdk';
import { fakeModel, type ModelScript, until } from '#testing';
import { imagesIn, SEES_IMAGES } from '../files/turns-stage';
import { calling, contents, object, string, useToolbus } from './stage';

const newStage = useToolbus();

/** Calls the tool once, and then answers with its result. */
const relaying =
  (tool: string, args: object = {}) =>
  ({ messages }: any) =>
    messages.at(-1).role === 'tool' ? messages.at(-1).content : calling(tool, args);

async function stage() {
  const t = await newStage();
  const callWhen = (id: string, isReady: (call: any) => unknown) =>
    until('the call', async () => {
      const call = await t.api.get(`/v1/calls/${id}`);
      return isReady(call) && call;
    });
  return {
    ...t,
    callWhen,
    /** Saves the agent `expert`, on a model of its own, and its tool `ask`. */
    async expert(fields: object, script: ModelScript, toolFields: object = {}) {
      const model = await t.using(fakeModel(script));
      await t.api.put('/v1/models/second', model.definition);
      await t.api.put('/v1/agents/expert', { model: 'second', ...fields });
      await t.api.put('/v1/tools/ask', { target: { type: 'agent', name: 'expert' }, ...toolFields });
      return model;
    },
    ask: (fields: object = {}) =>
      t.api.post('/v1/calls', { tool: 'ask', arguments: { task: 'Do it' }, ...fields }),
    ended: ({ id }: any) => callWhen(id, (call) => call.finished_at),
  };
}

describe('an agent as a tool', () => {
  test('answers the task in a conversation of its own, for the same user', async () => {
    const t = await stage();
    const endpoint = await t.tool('whose', {
      parameters: object({ user: string }),
      inputs: { user: { default: '{system.user}', visible: false } },
    });
    const fields = { description: 'Knows bills', prompt: 'Be brief', greeting: 'Welcome', tools: ['whose'] };
    const expert = await t.expert(fields, [calling('whose'), 'It is paid.']);
    const front = await t.agent({ tools: ['ask'] }, relaying('ask', { task: 'Is {vars.a} paid?' }));

    const turn = await t.turn({ input: 'A private remark', user: 'ann', variables: { a: 'A-1' } });

    expect(turn.calls).toMatchObject([{ tool: 'ask', status: 'succeeded', output: 'It is paid.' }]);
    expect(front.requests[0].tools[0].function).toMatchObject({
      description: 'Knows bills',
      parameters: { required: ['task'] },
    });
    const read = contents(expert.requests[0].messages);
    expect(read.at(-1)).toBe('user: Is {vars.a} paid?');
    expect(read.join()).not.toContain('private');
    expect(endpoint.requests.map(({ body }) => body)).toEqual([{ user: 'ann' }]);
    const usage = await t.usage(({ model_calls, tool_calls }) => model_calls >= 4 && tool_calls >= 2);
    expect(usage).toMatchObject({ model_calls: 4, tool_calls: 2 });
  });

  test("gives data where the agent has an output_schema, and passes on the tool's own parameters", async () => {
    const t = await stage();
    const parameters = object({ task: string, order: string });
    const model = await t.expert({ output_schema: object({ due: { type: 'number' } }) }, ['{"due": 5}'], {
      parameters,
    });
    expect((await t.ask({ arguments: { task: 'Sum up', order: 'A-1' } })).output).toEqual({ due: 5 });
    expect(model.requests[0].messages.at(-1).content).toBe('Sum up\n\n{"order":"A-1"}');
  });

  test('may be an agent that is a workflow', async () => {
    const t = await stage();
    await t.api.put('/v1/workflows/flow', {
      nodes: [{ id: 'a', wait: { ms: 0 } }],
      output: 'Got {input.message}',
    });
    await t.expert({ model: undefined, workflow: 'flow' }, []);
    expect((await t.ask()).output).toBe('Got Do it');
  });

  test('waits for an approval inside it', async () => {
    const t = await stage();
    const refund = await t.tool('refund', { approval: true });
    await t.expert({ tools: ['refund'] }, relaying('refund'));
    const call = await t.ask();
    expect([call.pending_approvals, refund.requests]).toMatchObject([[{ tool: 'refund' }], []]);
    await t.api.post(`/v1/calls/${call.pending_approvals[0].id}/approve`);
    expect([(await t.ended(call)).status, refund.requests.length]).toEqual(['succeeded', 1]);
  });

  test("waits for its user's connection", async () => {
    const t = await stage();
    await t.api.put('/v1/connectors/mail', { type: 'key' });
    const mail = await t.tool('mail');
    await t.api.put('/v1/tools/mail', {
      target: { type: 'webhook', url: mail.url, api_key: '{connections.mail}' },
    });
    await t.expert({ tools: ['mail'] }, relaying('mail'));
    const call = await t.ask({ user: 'ann' });
    expect(call.pending_connections).toMatchObject([{ connector: 'mail' }]);
    await t.api.put('/v1/users/ann/connections/mail', { access_token: 'Bearer token-of-ann' });
    expect((await t.ended(call)).status).toBe('succeeded');
    expect(mail.requests).toMatchObject([{ headers: { authorization: 'Bearer token-of-ann' } }]);
  });

  test.each([
    ['cancelled', {}, { status: 'cancelled' }],
    ['timed out', { timeout_ms: 1 }, { status: 'failed', error: { code: 'timeout' } }],
  ])('stops once it is %s', async (cause, toolFields, outcome) => {
    const t = await stage();
    const refund = await t.tool('refund', { approval: true });
    await t.expert({ tools: ['refund'] }, relaying('refund'), toolFields);
    const call = await t.ask();
    if (cause === 'cancelled') await t.api.post(`/v1/calls/${call.id}/cancel`);
    expect(await t.ended(call)).toMatchObject(outcome);
    const { data } = await t.api.get('/v1/calls?tool=refund');
    for (const inner of data) expect((await t.ended(inner)).status).toBe('cancelled');
    expect(refund.requests).toEqual([]);
  });

  test('is not tried again, even as an idempotent tool', async () => {
    const t = await stage();
    const refund = await t.tool('refund');
    await t.expert({ tools: ['refund'], max_steps: 1 }, () => calling('refund'), { idempotent: true });
    expect(await t.ask()).toMatchObject({
      status: 'failed',
      error: { code: 'max_steps' },
      attempts: [{ number: 1 }],
    });
    expect(refund.requests).toHaveLength(1);
  });

  test.each([
    ['has acted', 'refund', true],
    ['has not acted', 'nothing', false],
  ])('tells the calling model whether one that fails %s', async (_, tool, isWarned) => {
    const t = await stage();
    await t.tool('refund');
    await t.expert({ tools: ['refund'], max_steps: 1 }, () => calling(tool));
    await t.agent({ tools: ['ask'] }, relaying('ask', { task: 'Do it' }));
    const { output } = await t.turn({ input: 'Refund it' });
    expect(output).toContain('max_steps');
    expect(output.includes('asking it again may repeat')).toBe(isWarned);
  });

  test('cannot run inside itself, also with once, and such a cycle goes into a bundle', async () => {
    const t = await stage();
    await t.expert({}, relaying('ask', { task: 'Do it' }), { once: true });
    await t.api.put('/v1/agents/expert', { model: 'second', tools: ['ask'] });
    const other = await stage();
    const { missing_secrets } = await other.api.post('/v1/import', { bundle: await t.api.get('/v1/export') });
    for (const name of missing_secrets) await other.api.put(`/v1/secrets/${name}`, { value: 'test-key' });
    expect((await other.ask()).output).toContain('agent expert > agent expert');
  });

  test('reads no hidden value, in its task or in a variable that its tools hide', async () => {
    const t = await stage();
    await t.tool(
      'find',
      { outputs: { hidden: ['rows[].card'] } },
      { body: { rows: [{ name: 'Ann', card: '4111-2222' }] } },
    );
    const pay = await t.tool('pay', {
      parameters: object({ pin: string }),
      inputs: { pin: { default: '{vars.pin}', visible: false } },
    });
    const model = await t.expert({ prompt: 'Pin {vars.pin}', tools: ['pay'] }, relaying('pay'));
    const task = 'Charge {item.name} on {item.card}';
    const nodes = [
      { id: 'find', tool: 'find' },
      {
        id: 'ask',
        tool: 'ask',
        for_each: '{nodes.find.rows}',
        arguments: { task: `${task} with {vars.pin}` },
      },
    ];
    await t.api.put('/v1/workflows/flow', { nodes });

    const run = await t.api.post('/v1/workflow-runs', { workflow: 'flow', variables: { pin: 'pin-9876' } });

    expect([run.status, pay.requests[0].body]).toEqual(['succeeded', { pin: 'pin-9876' }]);
    expect(model.requests[0].messages.at(-1).content).toBe('Charge Ann on [hidden] with [hidden]');
    expect(JSON.stringify(model.requests)).not.toMatch(/4111|9876/);
  });

  test("sees the files that its task names, but not another user's", async () => {
    const t = await stage();
    const model = await t.expert({}, () => 'Seen.');
    await t.api.put('/v1/models/second', { ...model.definition, ...SEES_IMAGES });
    const bus = await connect({ url: t.toolbus.url, apiKey: t.api.apiKey });
    const upload = (user: string) =>
      bus.files.upload(Buffer.from(`Scan of ${user}`), { media_type: 'image/png', user });
    const [own, others] = [await upload('ann'), await upload('bob')];
    await t.ask({ user: 'ann', arguments: { task: `Read ${own.id} and ${others.id}` } });
    expect(model.requests.map(imagesIn)).toEqual([['Scan of ann']]);
  });

  test('is open to a key that lists the tool, and not to one that lists only the agent', async () => {
    const t = await stage();
    await t.expert({}, () => 'Done.');
    const statusWith = async (lists: object) => {
      const { api_key } = await t.api.post('/v1/keys', { scopes: ['run'], ...lists });
      const body = { tool: 'ask', arguments: { task: 'Do it' } };
      return (await t.api.send('POST', '/v1/calls', body, { authorization: `Bearer ${api_key}` })).status;
    };
    expect([await statusWith({ tools: ['ask'] }), await statusWith({ agents: ['expert'] })]).toEqual([
      200, 403,
    ]);
  });

  test('needs a serving version, follows it, and keeps it from being deleted', async () => {
    const t = await stage();
    const model = await t.expert({ prompt: 'Serving' }, () => 'Done.');
    const save = (name: string, fields = {}) =>
      t.api.send('PUT', '/v1/tools/other', { target: { type: 'agent', name }, ...fields });
    const draft = { model: 'second', prompt: 'Draft', description: 'Newer' };
    for (const name of ['expert', 'unborn']) await t.api.put(`/v1/agents/${name}?draft=true`, draft);
    expect((await save('nobody')).body.detail).toContain('does not exist');
    expect((await save('unborn')).body.detail).toContain('only drafts');
    const inputs = { task: { default: 'Go', visible: false } };
    expect((await save('expert', { inputs })).body.errors).toMatchObject([{ field: 'inputs.task.visible' }]);

    await t.ask();
    expect((await t.api.get('/v1/tools/ask')).inherited.description).toContain('"expert"');
    await t.api.post('/v1/agents/expert/publish', { version: 2 });
    await t.ask();
    expect(model.requests.map(({ messages }) => messages[0].content)).toEqual(['Serving', 'Draft']);
    expect((await t.api.get('/v1/tools/ask')).inherited).toEqual({ description: 'Newer' });
    expect((await t.api.send('DELETE', '/v1/agents/expert')).body.detail).toContain('tool "ask"');
  });
});

describe("a workflow's tool", () => {
  const target = { type: 'workflow', name: 'flow' };

  test('shows the parameters that it follows, also after it is saved as it was read', async () => {
    const { api } = await stage();
    const saveFlow = (parameters: object) =>
      api.put('/v1/workflows/flow', { parameters, nodes: [{ id: 'a', wait: { ms: 0 } }] });
    await saveFlow(object({ order: string }));
    const saved = await api.put('/v1/tools/flow', { target });
    expect(Object.keys(saved.inherited.parameters.properties)).toEqual(['order']);
    expect((await api.put('/v1/tools/flow', saved)).version).toBe(1);
    await saveFlow(object({ sku: string }));
    expect(Object.keys((await api.get('/v1/tools')).data[0].inherited.parameters.properties)).toEqual([
      'sku',
    ]);
    expect((await api.get('/v1/export')).tools[0].inherited).toBeUndefined();
  });

  test('is left alone while its run waits for a time, and can still be cancelled', async () => {
    const t = await stage();
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', wait: { ms: 86_400_000 } }] });
    await t.api.put('/v1/tools/ask', { target });
    const call = await t.ask({ wait: false });
    const putOff = `SELECT 1 FROM executor.calls WHERE id = $1 AND due_at > now() + interval '1 hour'`;
    await until('the call to be put off', async () => (await t.toolbus.sql(putOff, [call.id])).length > 0);
    await t.api.post(`/v1/calls/${call.id}/cancel`);
    expect((await t.ended(call)).status).toBe('cancelled');
  });
});

test('a stored workflow with a path that can never exist runs, and stops only its own next version', async () => {
  const t = await stage();
  await t.agent({}, () => 'billing');
  const branch = (path: string) => ({
    nodes: [
      { id: 'c', model: 'fake', prompt: 'Sort it' },
      { id: 'b', wait: { ms: 0 }, when: { value: path, matches: { const: 'billing' } } },
    ],
  });
  const faulty = branch('{nodes.c.category}');
  expect((await t.api.send('PUT', '/v1/workflows/flow', faulty)).body.errors).toEqual([
    { field: 'nodes[1].when.value', message: expect.stringContaining('output_schema') },
  ]);
  await t.api.put('/v1/workflows/flow', branch('{nodes.c}'));
  await t.toolbus.sql(
    `UPDATE registry.versions SET body = replace(body, '{nodes.c}', '{nodes.c.category}') WHERE tenant_id = $1`,
    [t.api.id],
  );

  expect((await t.api.post('/v1/workflow-runs', { workflow: 'flow' })).nodes.b.status).toBe('skipped');
  await t.api.put('/v1/tools/flow', { target: { type: 'workflow', name: 'flow' } });
  const { changes } = await t.api.post('/v1/import', { bundle: await t.api.get('/v1/export') });
  expect(new Set(changes.map(({ action }) => action))).toEqual(new Set(['unchanged']));
  await t.api.put('/v1/workflows/flow', branch('{nodes.c}'));
  const restored = await t.api.send('POST', '/v1/workflows/flow/versions/1/restore');
  expect([restored.status, (await t.api.get('/v1/workflows/flow')).version]).toEqual([400, 2]);
});

test('a header that was renamed cannot send the marker for its stored value', async () => {
  const { api } = await stage();
  const target = { type: 'webhook', url: 'https://shop.example', headers: { 'X-Shop': '[redacted]' } };
  expect((await api.send('PUT', '/v1/tools/t', { target })).body.errors).toMatchObject([
    { field: 'target.headers.X-Shop' },
  ]);
});
