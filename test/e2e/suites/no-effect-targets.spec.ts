import { type BuiltinName, BUILTINS, Target } from '#contracts';
import { type EndpointAnswer, fakeEndpoint, fakeModel, type RecordedRequest } from '#testing';
import { object, string } from '../agents/stage';
import { callingInTurn, type Stage, useRuns } from './no-effect-stage';

const stage = useRuns({ ownPublicUrl: true });

interface Listener {
  target: object;
  /** How many requests or calls it has got. */
  reached(): number;
}

interface Row {
  /** Default: none. */
  args?: object;
  listen(t: Stage): Promise<Listener>;
}

function overHttp(targetAt: (url: string) => object, answer?: EndpointAnswer, args?: object): Row {
  return {
    args,
    async listen(t) {
      const { url, requests } = await t.using(fakeEndpoint(answer));
      return { target: targetAt(url), reached: () => requests.length };
    },
  };
}

const builtin = (name: BuiltinName, args: object, config: object = {}, answer?: EndpointAnswer): Row =>
  overHttp((base_url) => ({ type: 'builtin', name, config: { ...config, base_url } }), answer, args);

function answeringMcp({ body }: RecordedRequest) {
  const serverInfo = { name: 'fake', version: '1' };
  const result = {
    initialize: { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo },
    'tools/call': { content: [{ type: 'text', text: 'Sent' }] },
  }[body?.method];
  return result ? { body: { jsonrpc: '2.0', id: body.id, result } } : { status: 202 };
}

const worker: Row = {
  async listen(t) {
    const stream = await t.api.events('GET', '/v1/worker/calls?tools=act');
    await t.using(Promise.resolve({ stop: async () => stream.close() }));
    await stream.next('ready');
    stream.next('call').then(
      ({ data: { id, token } }) => t.api.post(`/v1/calls/${id}/result`, { token, output: 'Done' }),
      () => undefined,
    );
    return {
      target: { type: 'worker' },
      reached: () => stream.events.filter(({ event }) => event === 'call').length,
    };
  },
};

const workflow: Row = {
  async listen(t) {
    const { requests } = await t.tool('inner');
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'only', tool: 'inner' }] });
    return { target: { type: 'workflow', name: 'flow' }, reached: () => requests.length };
  },
};

const agent: Row = {
  args: { task: 'Do it' },
  async listen(t) {
    const { requests } = await t.tool('inner');
    const model = await t.using(fakeModel(callingInTurn(['inner', {}])));
    await t.api.put('/v1/models/second', model.definition);
    await t.api.put('/v1/agents/second', { model: 'second', tools: ['inner'] });
    return { target: { type: 'agent', name: 'second' }, reached: () => requests.length };
  },
};

const CAL = { api_key: 'cal-key', event_type_id: 1, time_zone: 'UTC' };
const BOOKING = { uid: 'b1', status: 'accepted', start: '2099-01-05T09:00:00Z', end: '2099-01-05T10:00:00Z' };
const DIFY_RUN = { body: { data: { status: 'succeeded', outputs: {} } } };

const TARGETS: Record<Exclude<Target['type'], 'builtin'>, Row> = {
  webhook: overHttp((url) => ({ type: 'webhook', url })),
  mcp: overHttp((url) => ({ type: 'mcp', url, tool: 'act' }), answeringMcp),
  n8n: overHttp((url) => ({ type: 'n8n', url })),
  make: overHttp((url) => ({ type: 'make', url })),
  dify: overHttp((url) => ({ type: 'dify', url, api_key: 'dify-key' }), DIFY_RUN),
  worker,
  workflow,
  agent,
};

const REACHING_BUILTINS = {
  find_place: builtin('find_place', { name: 'Bergen' }),
  get_weather: builtin('get_weather', { latitude: 60, longitude: 5 }),
  search_searxng: builtin('search_searxng', { query: 'tides' }),
  search_brave: builtin('search_brave', { query: 'tides' }, { api_key: 'brave-key' }),
  check_availability_cal: builtin('check_availability_cal', { start: '2099-01-05', end: '2099-01-06' }, CAL, {
    body: { data: {} },
  }),
  book_appointment_cal: builtin(
    'book_appointment_cal',
    { start: '2099-01-05T09:00', name: 'Ann', email: 'ann@example.com' },
    CAL,
    { status: 201, body: { data: BOOKING } },
  ),
};

const LOCAL_BUILTINS: Record<
  Exclude<BuiltinName, keyof typeof REACHING_BUILTINS | 'write_code'>,
  { args?: object; config?: object; fields?: object; output: object }
> = {
  end_call: { output: { ended: true } },
  transfer_call: { config: { number: '+15555550100' }, output: { number: '+15555550100' } },
  set_variables: {
    fields: { parameters: object({ town: string }) },
    args: { town: 'Bergen' },
    output: { town: 'Bergen' },
  },
  calculate: { args: { expression: '6 * 7' }, output: { result: '42' } },
  get_time: { output: { time: '2031-03-04T09:30:00+00:00', weekday: 'Tuesday' } },
  time_between: { args: { end: '2031-03-14' }, output: { calendar_days: 10 } },
};

const WITH_CALLBACK = ['webhook', 'n8n', 'make', 'dify'];

const ROWS: [string, Row][] = [
  ...Object.entries(TARGETS),
  ...Object.entries(REACHING_BUILTINS),
  ...WITH_CALLBACK.map((type): [string, Row] => [
    `${type} with a callback`,
    overHttp(
      (url) => ({ type, url, api_key: 'key', callback: {} }),
      async (request) => {
        const url = request.headers['toolbus-callback-url'] ?? request.body.inputs.callback_url;
        await fetch(url, { method: 'POST', body: '{}' });
        return type === 'dify' ? DIFY_RUN : { status: 202 };
      },
    ),
  ]),
];

test('the table has a row for every type of target and every built-in', () => {
  const variants: any[] = Target.oneOf;
  const typesOf = (some: any[]) => some.map(({ properties }) => properties.type.const).sort();
  expect([...Object.keys(TARGETS), 'builtin'].sort()).toEqual(typesOf(variants));
  expect(WITH_CALLBACK.toSorted()).toEqual(typesOf(variants.filter(({ properties }) => properties.callback)));
  expect([...Object.keys({ ...REACHING_BUILTINS, ...LOCAL_BUILTINS }), 'write_code'].sort()).toEqual(
    Object.keys(BUILTINS).sort(),
  );
});

test.each(ROWS)('%s is reached by a live turn, and by no run', async (name, { args, listen }) => {
  const t = await stage();
  const { target, reached } = await listen(t);
  await t.api.put('/v1/tools/act', { target });
  await t.agent({ tools: ['act'] }, callingInTurn(['act', args]));

  const answered = await t.runCase({ results: [{ tool: 'act', output: 'From the case' }] });
  expect(answered).toMatchObject({
    status: 'passed',
    calls: [{ tool: 'act', status: 'succeeded', output: 'From the case', attempts: [] }],
  });

  const unanswered = await t.runCase();
  const tool = name === 'workflow' || name === 'agent' ? 'inner' : 'act';
  expect(unanswered.status).toBe('failed');
  expect(unanswered.reasons.join()).toContain(tool);
  expect(unanswered.calls.at(-1)).toMatchObject({
    tool,
    status: 'failed',
    error: { code: 'no_test_result' },
  });

  await t.api.put('/v1/tools/act', { target, mock: { output: 'From the mock' } });
  expect(await t.runCase()).toMatchObject({ status: 'passed', calls: [{ output: 'From the mock' }] });
  expect(reached()).toBe(0);

  expect((await t.turn()).calls).toMatchObject([{ status: 'succeeded', attempts: [{ number: 1 }] }]);
  expect(reached()).toBeGreaterThan(0);
});

test.each(Object.entries(LOCAL_BUILTINS))('%s reaches nothing, and so runs', async (name, row) => {
  const t = await stage();
  await t.api.put('/v1/tools/act', { ...row.fields, target: { type: 'builtin', name, config: row.config } });
  await t.agent({ tools: ['act'] }, callingInTurn(['act', row.args]));
  expect(await t.runCase({ now: '2031-03-04T09:30:00Z' })).toMatchObject({
    status: 'passed',
    calls: [{ status: 'succeeded', output: row.output, attempts: [] }],
  });
});

test('write_code reaches only a model, and so runs', async () => {
  const t = await stage();
  const model = await t.using(fakeModel(['```sql\nSELECT 1\n```']));
  await t.api.put('/v1/models/coder', model.definition);
  await t.api.put('/v1/tools/act', {
    target: { type: 'builtin', name: 'write_code', config: { model: 'coder' } },
  });
  await t.agent({ tools: ['act'] }, callingInTurn(['act', { task: 'Select one' }]));
  expect(await t.runCase()).toMatchObject({ status: 'passed', calls: [{ output: { code: 'SELECT 1' } }] });
});
