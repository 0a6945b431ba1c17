import { fakeEndpoint, fakeModel, gate } from '#testing';
import { calling, contents, useToolbus } from './stage';

const stage = useToolbus();
const busy = { error: { status: 503, message: 'backend busy' } };
const priced = (micros: number) => ({
  input_micros_per_million_tokens: micros * 1e6,
  output_micros_per_million_tokens: 0,
});

/** Saves the model `spare`. */
async function spareOf(t, script, fields = {}) {
  const model = await t.using(fakeModel(script));
  await t.api.put('/v1/models/spare', { ...model.definition, ...fields });
  return model;
}

test('an outage is waited out, and a cancelled turn stops waiting', async () => {
  const t = await stage();
  const later = { error: { status: 429, headers: { 'retry-after': '45' } } };
  const model = await t.agent({}, [busy, busy, { error: { status: 529 } }, busy, 'Back.', later]);
  const first = await t.turn();
  expect(first).toMatchObject({ output: 'Back.', model: 'fake' });
  expect(first.skipped_models).toBeUndefined();

  const waiting = await t.next(first, { wait: false });
  await model.received(6);
  await t.api.post(`/v1/turns/${waiting.id}/cancel`);
  expect((await t.finished(waiting)).status).toBe('cancelled');
});

test('another provider takes over in mid-turn, with its own key and price, and no call is repeated', async () => {
  const t = await stage();
  const refund = await t.tool('refund', {}, { body: { refunded: 20 } });
  const answer = {
    content: [{ type: 'text', text: 'Refunded.' }],
    stop_reason: 'end_turn',
    usage: {
      input_tokens: 7,
      cache_read_input_tokens: 1000,
      cache_creation_input_tokens: 100,
      output_tokens: 3,
    },
  };
  const claude = await t.using(fakeEndpoint({ body: answer }));
  await t.api.put('/v1/secrets/MAIN', { value: 'key-of-main' });
  await t.api.put('/v1/secrets/SPARE', { value: 'key-of-spare' });
  await t.api.put('/v1/secrets/WORKSPACE', { value: 'workspace-7' });
  await t.api.put('/v1/models/spare', {
    provider: 'anthropic',
    model: 'claude',
    base_url: claude.url,
    api_key: '{secrets.SPARE}',
    headers: { 'anthropic-workspace-id': '{secrets.WORKSPACE}' },
    price: {
      ...priced(10),
      cache_read_micros_per_million_tokens: 1e6,
      cache_write_micros_per_million_tokens: 20e6,
    },
  });
  const main = await t.agent({ tools: ['refund'] }, [calling('refund'), { text: 'It is', drop: true }], {
    api_key: '{secrets.MAIN}',
    fallbacks: ['spare'],
    price: priced(0),
  });

  const turn = await t.turn();
  expect(turn).toMatchObject({
    output: 'Refunded.',
    model: 'spare',
    skipped_models: [{ model: 'fake', error: { code: 'model_incomplete' } }],
    usage: { cache_read_tokens: 1000, cache_write_tokens: 100, model_cost_micros: 70 + 1000 + 2000 },
  });
  expect(refund.requests).toHaveLength(1);
  expect(claude.requests[0]!.headers).toMatchObject({
    'x-api-key': 'key-of-spare',
    'anthropic-workspace-id': 'workspace-7',
  });
  expect(JSON.stringify(claude.requests[0]!.body.messages)).toContain('refunded');
  expect(JSON.stringify(claude.requests.map(({ headers }) => headers))).not.toContain('key-of-main');
  expect(main.endpoint.requests.map(({ headers }) => headers.authorization)).toEqual(
    Array(2).fill('Bearer key-of-main'),
  );

  await t.usage(({ model_calls }) => model_calls === 3);
  expect(
    (await t.api.get('/v1/usage/breakdown?group_by=model')).data.filter(({ model }) => model),
  ).toMatchObject([
    { model: 'fake', model_calls: 2, model_cost_micros: 0 },
    { model: 'spare', model_calls: 1, input_tokens: 1107, model_cost_micros: 3070 },
  ]);
  const stored = await t.toolbus.sql('SELECT state FROM orchestrator.conversations');
  expect(JSON.stringify([stored, turn, t.toolbus.logs()])).not.toMatch(/key-of-|workspace-7/);
});

test('under load, a model that keeps failing is passed over, and costs no turn and repeats no call', async () => {
  const t = await stage();
  const refund = await t.tool('refund');
  await spareOf(t, ({ messages }) => {
    const last = messages.at(-1);
    return last.role === 'tool' ? 'Done.' : calling('refund', { order: last.content });
  });
  const main = await t.agent({ tools: ['refund'] }, () => busy, { fallbacks: ['spare'] });
  const turns: any[] = [];
  const client = async (_, number) => {
    for (let count = 0; count < 10; count++) turns.push(await t.turn({ input: `${number}-${count}` }));
  };
  await Promise.all(Array.from({ length: 10 }, client));

  expect(turns.map(({ output, model }) => `${output} ${model}`)).toEqual(Array(100).fill('Done. spare'));
  expect(new Set(refund.requests.map(({ body }) => body.order)).size).toBe(100);
  expect(refund.requests).toHaveLength(100);
  expect(main.requests.length).toBeLessThan(50);
  expect(turns.at(-1).skipped_models).toMatchObject([
    { model: 'fake', error: { code: 'model_unavailable' } },
  ]);
});

test('a model that hangs gives way to its fallback', async () => {
  const t = await stage();
  const never = gate();
  await spareOf(t, ['Here.']);
  await t.agent({}, [() => never.wait().then(() => 'Late.')], { fallbacks: ['spare'], patience_ms: 0 });
  const turn = await t.turn();
  never.open();
  expect([turn.output, turn.skipped_models[0].error.message]).toEqual([
    'Here.',
    'The model sent nothing for 5 s',
  ]);
});

test('a fallback that hangs gives way to the first model, which is back', async () => {
  const t = await stage();
  const never = gate();
  await spareOf(t, [() => never.wait().then(() => 'Late.')]);
  await t.agent({}, [busy, 'Back.'], { fallbacks: ['spare'], patience_ms: 1000 });
  expect((await t.turn()).output).toBe('Back.');
  never.open();
});

test('the fallback that makes a call also speaks during it', async () => {
  const t = await stage();
  const slow = gate();
  await t.tool('find', { speech: { during: { prompt: 'Say so.' } } }, () => slow.wait().then(() => ({})));
  await spareOf(t, [calling('find'), 'Looking.', 'Found.']);
  await t.agent({ tools: ['find'] }, () => busy, { fallbacks: ['spare'] });
  const stream = await t.stream();
  expect((await stream.next('speech')).data.text).toBe('Looking.');
  slow.open();
  expect((await stream.next('turn.finished')).data.output).toBe('Found.');
});

test('a revoked key goes to the fallback, a faulty request does not, and a failed turn names every cause', async () => {
  const t = await stage();
  const revoked = { error: { status: 401, message: 'bad key' } };
  const spare = await spareOf(t, ['Here.', revoked]);
  await t.agent({}, [revoked, { error: { status: 400 } }, busy], { fallbacks: ['spare'], patience_ms: 0 });
  expect((await t.turn()).output).toBe('Here.');
  expect([(await t.turn()).error.code, spare.requests.length]).toEqual(['model_error', 1]);
  expect(await t.turn()).toMatchObject({
    error: { message: expect.stringContaining('bad key') },
    skipped_models: [{ model: 'fake', error: { message: expect.stringContaining('backend busy') } }],
  });
});

test('a fallback gets a history that fits its own window, and its own repair', async () => {
  const t = await stage();
  const count = await t.tool('count', {
    parameters: { type: 'object', properties: { n: { type: 'integer' } } },
  });
  const spare = await spareOf(t, [calling('count', { n: '2' }), 'Two.'], {
    context_tokens: 500,
    repair: true,
  });
  await t.agent({ tools: ['count'] }, (_, index) => (index === 0 ? 'Noted.' : busy), {
    fallbacks: ['spare'],
  });
  const first = await t.turn({ input: 'word '.repeat(2000) });
  expect((await t.next(first)).output).toBe('Two.');
  expect(contents(spare.requests[0].messages).join().length).toBeLessThan(1000);
  expect(count.requests.map(({ body }) => body)).toEqual([{ n: 2 }]);
});

test("a turn that awaited approval, and a workflow's node, use the fallback too", async () => {
  const t = await stage();
  const refund = await t.tool('refund', { approval: true });
  await spareOf(t, () => 'From the spare.');
  await t.agent({ tools: ['refund'] }, (_, index) => (index === 0 ? calling('refund') : busy), {
    fallbacks: ['spare'],
  });
  const turn = await t.turn();
  await t.api.post(`/v1/calls/${turn.calls[0].id}/approve`);
  expect((await t.finished(turn)).output).toBe('From the spare.');
  expect(refund.requests).toHaveLength(1);

  await t.api.put('/v1/workflows/ask', {
    nodes: [{ id: 'a', model: 'fake', prompt: 'Hi' }],
    output: '{nodes.a}',
  });
  expect((await t.api.post('/v1/workflow-runs', { workflow: 'ask' })).output).toBe('From the spare.');
});

describe('saving a model', () => {
  const model = { provider: 'openai', model: 'gpt' };

  test.each([
    [{ fallbacks: ['main'] }, 'fallbacks[0]'],
    [{ fallbacks: ['spare', 'spare'] }, 'fallbacks[1]'],
    [{ fallbacks: ['missing'] }, 'fallbacks[0]'],
    [{ headers: { 'x-team': '{vars.team}' } }, 'headers.x-team'],
    [{ headers: { 'x-team': 'a\r\nb: c' } }, 'headers.x-team'],
    [{ headers: { Host: 'other' } }, 'headers.Host'],
    [{ headers: { 'api-key': '{secrets.MISSING}' } }, 'headers'],
  ])('refuses %j', async (fields, field) => {
    const { api } = await stage();
    await api.put('/v1/models/spare', model);
    const { status, body } = await api.send('PUT', '/v1/models/main', { ...model, ...fields });
    expect([status, body.errors[0].field]).toEqual([400, field]);
  });

  test('keeps a key in a header secret, protects a fallback from deletion, and travels in a bundle', async () => {
    const t = await stage();
    const spare = await spareOf(t, ['Hi.'], { headers: { 'api-key': 'azure-key-1' } });
    await t.agent({}, [busy], { fallbacks: ['spare'] });
    await t.turn();
    expect(spare.endpoint.requests[0]!.headers['api-key']).toBe('azure-key-1');
    expect((await t.api.get('/v1/models/spare')).headers).toEqual({ 'api-key': '[redacted]' });
    expect((await t.api.send('DELETE', '/v1/models/spare')).status).toBe(409);

    await t.api.put('/v1/models/spare', { ...model, fallbacks: ['fake'] });
    const other = await stage();
    await other.api.post('/v1/import', { bundle: await t.api.get('/v1/export') });
    expect((await other.api.get('/v1/models/fake')).fallbacks).toEqual(['spare']);
  });
});
