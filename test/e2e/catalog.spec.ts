import { BUILTINS } from '#contracts';
import { fakeBraveSearch, fakeCollector, fakeOpenMeteo, fakeSearxng, until } from '#testing';
import { calling, object, string, useToolbus } from './agents/stage';

let collector;
const stage = useToolbus(async () => ({ env: (collector = await fakeCollector()).env }));
afterAll(() => collector?.stop());

const install = (api, name, body = {}) => api.send('POST', `/v1/catalog/${name}/install`, body);
const call = (api, tool, args) => api.post('/v1/calls', { tool, arguments: args });
const names = async (api, kind) => (await api.get(`/v1/${kind}`)).data.map(({ name }) => name);

describe('the catalogue', () => {
  test("installs whole on the starter plan, and leaves the plan's tools free", async () => {
    const { api, agent } = await stage({ plan: 'starter' });
    await agent({}, []);
    const settings = {
      searxng: { base_url: 'https://search.example' },
      brave_search: { api_key: 'brave-key' },
      call_control: { number: '+15550100' },
      cal_com: { api_key: 'cal-key', event_type_id: 1 },
      code_writer: { model: 'fake' },
    };
    const { data } = await api.get('/v1/catalog');
    for (const { name } of data)
      expect(await install(api, name, { settings: settings[name] })).toMatchObject({ status: 200 });
    const listed = data.flatMap(({ tools }) => tools.map(({ name }) => name)).sort();
    expect((await names(api, 'tools')).sort()).toEqual(listed);
    expect(Object.keys(BUILTINS).filter((name) => !listed.includes(name))).toEqual(['set_variables']);
    for (const name of 'abc') await api.put(`/v1/tools/${name}`, { mode: 'dry_run' });
    expect((await call(api, 'calculate', { expression: '0.1 + 0.2' })).output).toEqual({ result: '0.3' });
    expect((await call(api, 'calculate', { expression: '1 / 0' })).error.code).toBe('invalid_arguments');
    expect((await call(api, 'get_time', { time: '2027-03-02' })).output.weekday).toBe('Tuesday');
  });

  test("a group's tools share one secret", async () => {
    const { api, using } = await stage();
    const meteo = await using(fakeOpenMeteo('new&key'));
    const settings = { api_key: 'old-key', geocoding_url: meteo.url, forecast_url: `${meteo.url}/` };
    const { body } = await install(api, 'open_meteo', { settings, tool_prefix: 'om_' });
    expect((await call(api, 'om_find_place', { name: 'Bergen' })).status).toBe('failed');
    await api.put(`/v1/secrets/${body.secret}`, { value: 'new&key' });
    const { latitude, longitude } = (await call(api, 'om_find_place', { name: 'Bergen', country: 'NO' }))
      .output.results[0];
    const { output } = await call(api, 'om_get_weather', {
      latitude,
      longitude,
      days: 2,
      temperature_unit: 'celsius',
    });
    expect([output.current.temperature_2m, output.daily.weather_code]).toEqual([4, [4]]);
    expect(meteo.requests.at(-1)!.query.get('forecast_days')).toBe('2');
  });

  test('both searches send the query as text, and the model is spared the clutter', async () => {
    const { api, using, agent, turn } = await stage();
    const [searxng, brave] = [await using(fakeSearxng()), await using(fakeBraveSearch('brave-key'))];
    await install(api, 'searxng', { settings: { base_url: searxng.url } });
    await install(api, 'brave_search', { settings: { base_url: brave.url, api_key: 'brave-key' } });
    const query = 'R&D #1+ {secrets.brave_search_api_key}';
    expect((await call(api, 'search_brave', { query, freshness: 'pw' })).output.web.results[0].title).toBe(
      query,
    );
    const model = await agent({ tools: ['search_searxng'] }, [calling('search_searxng', { query }), 'Done.']);
    await turn();
    expect(JSON.parse(model.requests[1].messages.at(-1).content)).toEqual({
      results: [{ title: query, url: 'https://a.example/', content: 'Found' }],
    });
  });

  test('a refused installation saves nothing', async () => {
    const { api } = await stage();
    const settings = { api_key: 'cal-key', event_type_id: 1 };
    const refusal = async (name, given) =>
      (await install(api, name, { settings: given })).body.errors[0].field;
    expect(await refusal('cal_com', { event_type_id: 1 })).toBe('settings.api_key');
    expect(await refusal('cal_com', { ...settings, time_zone: 'Mars' })).toBe('settings.time_zone');
    expect(await refusal('cal_com', { ...settings, api_key: '{secrets.UNSET}' })).toBe('settings');
    expect(await refusal('open_meteo', { forecast_url: 'ftp://a' })).toBe('settings.forecast_url');
    await api.put('/v1/tools/book_appointment_cal', { mode: 'dry_run' });
    expect((await install(api, 'cal_com', { settings })).status).toBe(409);
    expect([await names(api, 'tools'), await names(api, 'secrets')]).toEqual([['book_appointment_cal'], []]);

    const actions = async (body) =>
      (await install(api, 'cal_com', body)).body.changes.map(({ action }) => action);
    expect(await actions({ settings, replace: true })).toEqual(['created', 'updated']);
    expect(await actions({ settings })).toEqual(['unchanged', 'unchanged']);
    expect((await install(api, 'cal_com', { settings: { ...settings, api_key: 'other' } })).status).toBe(409);
  });
});

describe('reinstalling', () => {
  const installed = async (api, plugin) =>
    (await api.get('/v1/catalog')).data.find(({ name }) => name === plugin).installed;

  test("changes the number, checks it, and keeps the tools' edits", async () => {
    const { api } = await stage();
    const withNumber = (number) => install(api, 'call_control', { settings: { number }, replace: true });
    expect(await installed(api, 'call_control')).toEqual([]);
    await withNumber('+12025550100');
    const edits = { description: 'To the desk', speech: { during: { text: 'One moment.' } } };
    for (const name of ['end_call', 'transfer_call'])
      await api.put(`/v1/tools/${name}`, { ...(await api.get(`/v1/tools/${name}`)), ...edits });

    expect((await withNumber('abc')).body.errors).toMatchObject([{ field: 'settings.number' }]);
    const { changes } = (await withNumber('+12025550111')).body;
    expect(changes.map(({ action }) => action)).toEqual(['unchanged', 'updated']);
    expect(await api.get('/v1/tools/transfer_call')).toMatchObject(edits);
    expect(await installed(api, 'call_control')).toEqual([
      { settings: { number: '+12025550111' }, tools: ['end_call', 'transfer_call'] },
    ]);
  });

  test('a number is checked in a tool and in an override too', async () => {
    const { api, agent } = await stage();
    await agent({}, []);
    await install(api, 'call_control', { settings: { number: '{vars.desk}' } });
    const config = { number: 'abc' };
    const tool = await api.send('PUT', '/v1/tools/t', {
      target: { type: 'builtin', name: 'transfer_call', config },
    });
    expect(tool.body.errors).toMatchObject([{ field: 'target.config.number' }]);
    const saved = await api.send('PUT', '/v1/agents/a', {
      model: 'fake',
      tools: [{ name: 'transfer_call', config }],
    });
    expect(saved.body.errors).toMatchObject([{ field: 'tools[0].config.number' }]);
  });

  test("keeps a key that it never shows, and one tool's own setting", async () => {
    const { api, using } = await stage();
    const meteo = await using(fakeOpenMeteo('real-key'));
    const tool_prefix = 'om_';
    const again = (settings) => install(api, 'open_meteo', { settings, tool_prefix, replace: true });
    expect((await again({ api_key: '[redacted]' })).body.errors).toMatchObject([
      { field: 'settings.api_key' },
    ]);
    await again({ api_key: 'real-key', geocoding_url: 'https://old.example' });
    const weather = await api.get('/v1/tools/om_get_weather');
    const target = { ...weather.target, config: { api_key: 'own-key' } };
    await api.put('/v1/tools/om_get_weather', { ...weather, target });

    const [shown] = await installed(api, 'open_meteo');
    expect(shown).toMatchObject({ tool_prefix, settings: { api_key: '[redacted]' } });
    const { changes } = (await again({ ...shown.settings, geocoding_url: meteo.url })).body;
    expect(changes.map(({ action }) => action)).toEqual(['updated', 'unchanged']);
    expect((await call(api, 'om_find_place', { name: 'Bergen' })).status).toBe('succeeded');
  });
});

describe('the code writer', () => {
  const answer = '```python\nprint("{vars.a}")\n```\nIt prints.';

  test("writes on the tenant's model, and is counted once", async () => {
    const { api, agent, usage } = await stage();
    const model = await agent({}, [answer]);
    await install(api, 'code_writer', { settings: { model: 'fake' } });
    const body = { tool: 'write_code', arguments: { task: 'Print it', language: 'Python', code: 'pass' } };
    const write = () => api.send('POST', '/v1/calls', body, { 'idempotency-key': 'one' });
    const output = { code: 'print("{vars.a}")', language: 'python', explanation: 'It prints.' };
    for (const reply of [await write(), await write()])
      expect(reply.body).toMatchObject({ status: 'succeeded', output });
    expect(model.requests).toHaveLength(1);
    expect(model.requests[0].tools).toBeUndefined();
    expect(model.requests[0].messages.at(-1).content).toMatch(/Language: Python[^]*Print it[^]*pass/);
    const counted = await usage(({ model_calls, tool_calls }) => model_calls > 0 && tool_calls > 0);
    expect(counted).toMatchObject({ model_calls: 1, tool_calls: 1 });
  });

  test('fails where the answer is cut off', async () => {
    const { api, agent } = await stage();
    await agent({}, [{ text: 'print(', finishReason: 'length' }]);
    await install(api, 'code_writer', { settings: { model: 'fake' } });
    expect(await call(api, 'write_code', { task: 'Print it' })).toMatchObject({
      status: 'failed',
      output: null,
      error: { code: 'length' },
    });
  });

  test('needs its model, keeps it from being deleted, and goes into a bundle with it', async () => {
    const { api } = await stage();
    const settings = { model: 'coder' };
    expect((await install(api, 'code_writer', { settings })).body.errors).toMatchObject([
      { field: 'settings.model' },
    ]);
    await api.put('/v1/models/coder', {
      provider: 'scripted',
      model: 'm',
      options: { replies: [{ text: answer }] },
    });
    await install(api, 'code_writer', { settings });
    expect((await api.send('DELETE', '/v1/models/coder')).body.detail).toContain('tool "write_code"');

    const other = (await stage()).api;
    await other.post('/v1/import', { bundle: await api.get('/v1/export') });
    expect((await call(other, 'write_code', { task: 'Print it' })).output.language).toBe('python');
  });
});

describe('a draft', () => {
  const written = {
    name: 'get_stock',
    description: 'Stock of an item',
    parameters: object({ sku: string }, ['sku']),
    mock_output: { count: 3 },
  };
  const good = JSON.stringify(written);
  const ask = (api, headers = {}, description = 'Look up stock') =>
    api.send('POST', '/v1/tool-drafts', { model: 'fake', description }, headers);

  test('is repaired, counted and unsaved, and can be saved as it is', async () => {
    const { api, agent, usage, toolbus } = await stage();
    const model = await agent({}, [
      calling('get_stock'),
      JSON.stringify({ ...written, parameters: object({ sku: { type: 'text' } }) }),
      `Here it is:\n\`\`\`json\n${JSON.stringify({ ...written, target: { type: 'worker' } })}\n\`\`\``,
    ]);
    const key = { 'idempotency-key': 'one' };
    const { body } = await ask(api, key);
    const { mock_output: output, ...fields } = written;
    expect(body.tool).toEqual({ ...fields, mode: 'mock', mock: { output } });
    expect(model.requests[0].messages.map(({ role }) => role)).toEqual(['system', 'user']);
    expect(model.requests[2].messages.at(-1).content).toContain('sku');
    expect((await ask(api, key)).body).toEqual(body);
    expect((await ask(api, key, 'Another')).status).toBe(422);
    expect(await usage(({ model_calls }) => model_calls === 3)).toMatchObject(body.usage);
    const modelSpans = () =>
      collector
        .trace(body.trace_id)
        .filter(({ attributes }) => attributes['gen_ai.operation.name'] === 'chat');
    await until('a span for each model call', () => modelSpans().length === 3);
    for (const kind of ['tools', 'conversations', 'calls', 'workflow-runs'])
      expect(await names(api, kind)).toEqual([]);

    await api.put('/v1/tools/get_stock', body.tool);
    expect((await call(api, 'get_stock', { sku: 'A1' })).output).toEqual(output);
    await toolbus.sql(
      `UPDATE orchestrator.conversations SET updated_at = now() - interval '1 hour' WHERE tenant_id = $1`,
      [api.id],
    );
    const turns = () => toolbus.sql('SELECT 1 FROM orchestrator.turns WHERE tenant_id = $1', [api.id]);
    await until('the draft to be removed', async () => (await turns()).length === 0);
  });

  test('fails after two repairs', async () => {
    const { api, agent } = await stage();
    const model = await agent({}, () => JSON.stringify({ ...written, name: 'get stock' }));
    const { body } = await ask(api);
    expect(body).toMatchObject({
      status: 'failed',
      error: { code: 'invalid_draft', message: expect.stringContaining('name') },
    });
    expect([body.tool, model.requests.length]).toEqual([undefined, 3]);
  });

  test('is held to the limits', async () => {
    const { api, agent } = await stage({ limits: { tokens_per_month: 0 } });
    const model = await agent({}, [good]);
    expect([(await ask(api)).status, model.requests]).toEqual([402, []]);
  });
});
