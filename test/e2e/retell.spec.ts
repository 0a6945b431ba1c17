import { createHmac } from 'node:crypto';
import { fakeCal, type RecordedRequest } from '#testing';
import { calling, object, offered, string, useToolbus } from './agents/stage';
import { endpoint } from './calls/call-fixtures';

const stage = useToolbus();
const RETELL_KEY = 'key_7d1f03b9a64c4e55';
const PATH = '/v1/imports/retell';

async function mover(script: any = [{ text: 'Done' }], tenant: any = { plan: 'builder' }) {
  const staged = await stage(tenant);
  const model = await staged.agent({}, script);
  const send = (llm: object, fields = {}) =>
    staged.api.send('POST', PATH, { agent: 'moved', model: 'fake', llm, ...fields });
  const moveIn = (llm: object, fields = {}) =>
    staged.api.post(PATH, { agent: 'moved', model: 'fake', llm, ...fields });
  const toolNames = async () => (await staged.api.get('/v1/tools')).data.map(({ name }: any) => name);
  return { ...staged, model, send, moveIn, toolNames };
}

const custom = (name: string, url: string, fields = {}) => ({ type: 'custom', name, url, ...fields });

function isSigned({ headers, text }: RecordedRequest): boolean {
  const [, time, digest] = /^v=(\d+),d=([0-9a-f]{64})$/.exec(headers['x-retell-signature']!) ?? [];
  const isFresh = Math.abs(Date.now() - Number(time)) < 300_000;
  return (
    isFresh &&
    digest ===
      createHmac('sha256', RETELL_KEY)
        .update(text + time)
        .digest('hex')
  );
}

test('an imported agent runs a call against unchanged endpoints', async () => {
  const crm = await endpoint({ body: { rows: [{ id: 77 }] } });
  const { api, model, moveIn, next, toolbus } = await mover([
    calling('find_patient', { name: 'Zoë' }),
    calling('transition_to_care', { reason: 'a cough' }),
    calling('note_mood', { mood: 'calm' }),
    calling('history', { years: 2 }),
    calling('log_visit', { urgent: true }),
    calling('to_nurse'),
  ]);
  const llm = {
    general_prompt:
      'You work for {{ clinic }}. Caller: {{user_number}}, {{nickname}}. Write {"a": {vars.clinic}}.',
    begin_message: 'Hello from {{clinic}}.',
    start_speaker: 'agent',
    default_dynamic_variables: { clinic: 'Elm & Oak', nurse: '+15550199' },
    general_tools: [{ type: 'end_call', name: 'end_call', description: 'Hang up.' }],
    starting_state: 'intake',
    states: [
      {
        name: 'intake',
        state_prompt: 'In {{current_agent_state}} on {{current_time_Europe/Oslo}}.',
        tools: [
          custom('find_patient', `${crm.url}/find?v=1`, {
            description: 'Search {{clinic}}.',
            headers: { Authorization: 'Bearer crm-token-4471', 'X-Site': '{{clinic}}' },
            query_params: { site: '{{clinic}}', 'a b': 'c&d', who: '{{nickname}}' },
            parameters: object(
              {
                name: { ...string, description: 'As known to {{clinic}}' },
                phone: { ...string, const: '{{user_number}}' },
              },
              ['name', 'phone'],
            ),
            response_variables: { patient: '$.rows[0].id' },
            speak_during_execution: true,
            execution_message_type: 'static_text',
            execution_message_description: 'One moment.',
          }),
        ],
        edges: [
          { destination_state_name: 'care', description: 'Found', parameters: object({ reason: string }) },
        ],
      },
      {
        name: 'care',
        state_prompt: 'Patient {{patient}} has {{reason}} and is {{mood}}.',
        tools: [
          {
            type: 'extract_dynamic_variable',
            name: 'note_mood',
            variables: [
              { name: 'mood', type: 'enum', choices: ['calm', 'upset'], description: 'How they sound' },
            ],
          },
          custom('history', `${crm.url}/patients/{{patient}}`, {
            method: 'GET',
            parameters: object({ years: { type: 'integer' } }),
          }),
          custom('log_visit', `${crm.url}/log`, {
            method: 'PUT',
            args_at_root: true,
            timeout_ms: 9000,
            parameters: object({ urgent: { type: 'boolean' } }),
          }),
          {
            type: 'transfer_call',
            name: 'to_nurse',
            transfer_destination: { type: 'predefined', number: '{{nurse}}' },
            transfer_option: { type: 'cold_transfer' },
          },
        ],
      },
    ],
  };
  const imported = await moveIn(llm, { retell_api_key: RETELL_KEY, retell_agent_id: 'agent_1' });
  expect(imported.not_carried_over.map(({ path }: any) => path)).toEqual(['llm.states[0].tools[0]']);
  expect(imported.tools[0]).toMatchObject({
    timeout_ms: 120_000,
    speech: { during: { text: 'One moment.' } },
  });
  expect(imported.tools[3]).toMatchObject({ name: 'log_visit', timeout_ms: 9000 });

  const phone = { from: '+15550100', to: '+15550111' };
  const conversation = await api.post('/v1/conversations', { agent: 'moved', phone });
  expect(conversation.greeting).toBe('Hello from Elm & Oak.');
  const turn = await next({ conversation_id: conversation.id });
  expect(turn.transfer).toEqual({ number: '+15550199' });

  const [find, history, log] = crm.requests as [RecordedRequest, RecordedRequest, RecordedRequest];
  expect(Object.fromEntries(find.query)).toEqual({
    v: '1',
    site: 'Elm & Oak',
    'a b': 'c&d',
    who: '{{nickname}}',
  });
  expect(find.headers).toMatchObject({ authorization: 'Bearer crm-token-4471', 'x-site': 'Elm & Oak' });
  expect(find.body).toMatchObject({
    name: 'find_patient',
    args: { name: 'Zoë', phone: phone.from },
    call: { call_id: conversation.id, agent_id: 'agent_1', from_number: phone.from, to_number: phone.to },
  });
  expect(find.body.call.retell_llm_dynamic_variables).toMatchObject(llm.default_dynamic_variables);
  expect(find.body.call.retell_llm_dynamic_variables).not.toHaveProperty('nickname');
  expect(history).toMatchObject({ method: 'GET', url: '/patients/77?years=2', text: '' });
  expect(log).toMatchObject({ method: 'PUT', text: '{"urgent":true}' });
  expect(crm.requests.map(isSigned)).toEqual([true, true, true]);

  const [first, last]: any[] = [model.requests[0], model.requests.at(-1)];
  expect(first.messages[0].content).toMatch(
    /^You work for Elm & Oak. Caller: \+15550100, \{\{nickname}}. Write \{"a": \{vars.clinic}}.\n\nIn intake on \w+day, .* GMT\+[12].$/,
  );
  expect(offered(first)).toEqual(['end_call', 'find_patient', 'transition_to_care']);
  expect(first.tools[1].function.description).toBe('Search Elm & Oak.');
  expect(first.tools[1].function.parameters.properties).toEqual({
    name: { ...string, description: 'As known to Elm & Oak' },
  });
  expect(last.messages[0].content).toContain('Patient 77 has a cough and is calm.');
  const visible = JSON.stringify([imported, await api.get('/v1/tools'), turn, toolbus.logs()]);
  expect(visible).not.toMatch(new RegExp(`${RETELL_KEY}|crm-token-4471`));
});

test("a Cal.com tool keeps its key as a secret, and books in the agent's zone", async () => {
  const cal = await fakeCal({ timeZone: 'Asia/Tokyo' });
  const visit = { start: '2047-03-05T09:30', name: 'Test Caller', phone: '+15550100' };
  const { api, moveIn, turn } = await mover([calling('book', visit), { text: 'Booked' }]);
  const book = {
    type: 'book_appointment_cal',
    name: 'book',
    cal_api_key: cal.apiKey,
    event_type_id: '{{event}}',
  };
  const [tool] = (await moveIn({ timezone: 'Asia/Tokyo', retellLlmData: { general_tools: [book] } })).tools;
  expect(tool.target.config).toEqual({ api_key: '[redacted]', event_type_id: '{vars.event}' });

  tool.target.config.base_url = cal.url;
  await api.put('/v1/tools/book', tool);
  await turn({ agent: 'moved', variables: { event: '42' } }).finally(() => cal.stop());
  expect(cal.bookings).toMatchObject([{ start: '2047-03-05T00:30:00.000Z' }]);
});

test("an exported agent's settings for silence go to a phone line, or are reported", async () => {
  const { api, moveIn, send } = await mover();
  const exported = {
    reminder_trigger_ms: 12_000,
    reminder_max_count: 0,
    end_call_after_silence_ms: 7_200_000,
    user_dtmf_options: { timeout_ms: 2500, digit_limit: 4 },
    retellLlmData: { begin_message: 'Hello.' },
  };
  const reported = ({ not_carried_over }: any) => not_carried_over.map(({ path }: any) => path.slice(4));
  const withoutLine = await moveIn(exported, { dry_run: true });
  expect(reported(withoutLine)).toHaveLength(5);
  expect(withoutLine.not_carried_over[0].reason).toContain('reminder_after_ms');

  const refusal = await send(exported, { phone_line: { name: 'main' } });
  expect([refusal.status, refusal.body.errors[0].field]).toEqual([400, 'phone_line.auth_token']);

  const phone_line = { name: 'main', auth_token: 'twilio-token-4471', keypad_timeout_ms: 900 };
  const reply = await moveIn(exported, { phone_line });
  expect(reported(reply)).toEqual([
    'end_call_after_silence_ms',
    'user_dtmf_options.timeout_ms',
    'user_dtmf_options.digit_limit',
  ]);
  expect(JSON.stringify(reply)).not.toContain(phone_line.auth_token);
  const saved = await api.get('/v1/phone-lines/main');
  expect(saved).toMatchObject({
    agent: 'moved',
    reminder_after_ms: 12_000,
    max_reminders: 0,
    keypad_timeout_ms: 900,
  });

  const later = { ...exported, end_call_after_silence_ms: 60_000 };
  expect((await send(later, { phone_line: saved })).status).toBe(409);
  const { changes } = await moveIn(later, { phone_line: saved, replace: true });
  expect(changes.at(-1).differences).toEqual([{ field: 'hang_up_after_ms', after: 60_000 }]);
});

test('tools of one name in different states keep their own endpoints, and that name', async () => {
  const hook = await endpoint();
  const { model, moveIn, turn } = await mover([calling('save_b'), { text: 'Done' }]);
  const state = (name: string, path: string) => ({ name, tools: [custom('save', hook.url + path)] });
  const { tools, agent } = await moveIn({
    starting_state: 'b',
    states: [state('a', '/a'), state('b', '/b'), state('c', '/a')],
  });
  expect(tools).toHaveLength(2);
  expect(agent.states.map((each: any) => each.tools)).toEqual([['save'], ['save_b'], ['save']]);
  await turn({ agent: 'moved' });
  expect(hook.requests).toMatchObject([{ path: '/b', body: { name: 'save', args: {} } }]);
  expect(hook.requests[0]!.headers).not.toHaveProperty('x-retell-signature');
  expect((model.requests[0] as any).messages[0].content).toBe('The tool "save" is named save_b here.');
});

describe('saving', () => {
  const llmOf = (url: string, ...names: string[]) => ({
    general_tools: names.map((name) => custom(name, url)),
  });
  const URL = 'http://127.0.0.1:9/unused';

  test('a dry run saves nothing, and a repeat makes no new version', async () => {
    const { api, moveIn, toolNames } = await mover();
    const keyed = { retell_api_key: RETELL_KEY };
    const tried = await moveIn(llmOf(URL, 'a'), { ...keyed, dry_run: true });
    expect(tried).toMatchObject({
      dry_run: true,
      changes: [{ name: 'a', action: 'created' }, { name: 'moved' }],
    });
    expect(await toolNames()).toEqual([]);
    expect((await api.send('GET', '/v1/agents/moved')).status).toBe(404);
    expect(await moveIn(llmOf(URL, 'a'), keyed)).toEqual({ ...tried, dry_run: false });
    const { changes } = await moveIn(llmOf(URL, 'a'), keyed);
    expect(changes).toMatchObject([{ action: 'unchanged' }, { action: 'unchanged' }]);
  });

  test('what exists is changed only on request', async () => {
    const { moveIn, send, toolNames } = await mover();
    await moveIn(llmOf(URL, 'a'));
    const other = llmOf(`${URL}/2`, 'b', 'a');
    expect(await send(other, { agent: 'second' })).toMatchObject({
      status: 409,
      text: expect.stringContaining('tool_prefix'),
    });
    await moveIn(other, { agent: 'second', tool_prefix: 'two_' });
    expect(await toolNames()).toEqual(['a', 'two_a', 'two_b']);
    expect((await moveIn(other, { replace: true })).changes.map(({ version }: any) => version)).toEqual([
      1, 2, 2,
    ]);
  });

  test.each([
    [llmOf(URL, 'a', 'b', 'c', 'd'), {}, 403, 'allows 3 custom tools'],
    [llmOf(URL, 'a', 'b', 'c', 'd'), { dry_run: true }, 403, 'allows 3 custom tools'],
    [llmOf(URL, 'a'), { model: 'absent' }, 400, 'does not exist'],
    [{ ...llmOf(URL, 'a'), starting_state: 'x', states: [{ name: 'y' }] }, {}, 400, 'starting_state'],
    [
      { general_tools: [custom('a', URL, { headers: [] })] },
      {},
      400,
      'llm.general_tools[0].headers must be an object',
    ],
    [{ nodes: [] }, {}, 400, 'conversation flow'],
  ])('refusal %# leaves nothing behind', async (llm, fields, status, advice) => {
    const { send, toolNames } = await mover(undefined, { plan: 'starter' });
    expect(await send(llm, fields)).toMatchObject({ status, text: expect.stringContaining(advice) });
    expect(await toolNames()).toEqual([]);
  });
});
