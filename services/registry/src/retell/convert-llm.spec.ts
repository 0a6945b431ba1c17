import fc from 'fast-check';
import { ToolbusError } from '#contracts';
import { fillText } from '#placeholders';
import { withSchemaBudgetOf } from '#schema';
import { CpuBudget } from '../../../../libs/schema/src/checking/time-limits';
import { convertLlm } from './convert-llm';

const convert = (llm: any) => convertLlm({ agent: 'a', model: 'm', llm: { begin_message: '', ...llm } });
const custom = (fields: object) => ({
  type: 'custom',
  name: 'f',
  url: 'https://example.com',
  args_at_root: true,
  ...fields,
});

test('a prompt reads as Retell would have filled it', () => {
  const piece = fc.constantFrom(
    '{',
    '}',
    ' ',
    '{vars.a}',
    '{system}',
    '{vars',
    '.a}',
    '{{a}}',
    '{{ a }}',
    '{{unset}}',
    '{{vars.a}}',
    '$&',
  );
  const prompts = fc.array(piece, { minLength: 1, maxLength: 8 }).map((pieces) => pieces.join('|'));
  fc.assert(
    fc.property(prompts, (general_prompt) => {
      const { agent } = convert({ general_prompt, default_dynamic_variables: { a: '{system.now}' } });
      const filled = fillText(agent.prompt!, { vars: agent.variables!, system: { now: 'wrong' } });
      expect(filled).toBe(general_prompt.replace(/\{\{ ?a ?}}/g, '{system.now}'));
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('each part that is not carried over is reported by its path', () => {
  const { notes, tools, agent } = convert({
    llm_id: 'llm_1',
    model: 'gpt-4.1',
    knowledge_base_ids: [],
    new_setting: 0,
    begin_message: null,
    general_prompt: '{{direction}} {{first name}} {{current_hour_{{zone}} }}',
    default_dynamic_variables: { zone: 'Asia/Tokyo', base: 'https://example.com/api' },
    general_tools: [
      { type: 'press_digit', name: 'press' },
      { type: 'transfer_call', name: 'guess', transfer_destination: { type: 'inferred', prompt: 'Any' } },
      {
        type: 'transfer_call',
        name: 'warm',
        transfer_destination: { type: 'predefined', number: '{{desk}}', extension: '12' },
        transfer_option: { type: 'warm_transfer' },
      },
      custom({ name: 'anywhere', url: '{{server}}/x' }),
      custom({
        url: '{{base}}/x',
        max_retry: 2,
        headers: { Host: 'h' },
        query_params: { token: 't' },
        response_variables: { all: '$..id' },
        constructor: 1,
      }),
    ],
    starting_state: 's',
    states: [
      { name: 's', mood: 'x', edges: [{ destination_state_name: 's', speak_during_transition: true }] },
    ],
  });
  expect([...new Set(notes.map(({ path }) => path.slice('llm.'.length)))].sort()).toEqual([
    'begin_message',
    'general_prompt',
    'general_tools[0]',
    'general_tools[1]',
    'general_tools[2].transfer_destination.extension',
    'general_tools[2].transfer_option',
    'general_tools[3]',
    'general_tools[4].constructor',
    'general_tools[4].headers.Host',
    'general_tools[4].max_retry',
    'general_tools[4].query_params.token',
    'general_tools[4].response_variables.all',
    'general_tools[4].url',
    'model',
    'new_setting',
    'states[0].edges[0].speak_during_transition',
    'states[0].mood',
  ]);
  expect(agent).toMatchObject({
    tools: ['warm', 'f'],
    prompt: '{vars.direction} {{first name}} {system.hour}',
  });
  expect(agent.variables).not.toHaveProperty('desk');
  expect(tools.get('f')!.target).toMatchObject({ url: 'https://example.com/api/x?token=t' });
});

test("text in a configuration cannot name one of the tenant's secrets or connections", () => {
  const text = '{secrets.X} {{secrets.X}} {connections.X} {{connections.X}}';
  const fields = {
    url: `https://example.com/${text}`,
    headers: { a: text },
    query_params: { a: text },
    parameters: { properties: { a: { const: text } } },
  };
  const { tools } = convert({ general_tools: [custom(fields)] });
  expect(tools.size).toBe(1);
  expect(JSON.stringify(tools.get('f'))).not.toMatch(/\{(secrets|connections)\./);
});

test('the caller speaks first where Retell says so, and a custom end_call leaves the built-in alone', () => {
  const { agent } = convert({
    start_speaker: 'user',
    begin_message: 'Hi',
    general_tools: [custom({ name: 'end_call' })],
  });
  expect(agent).not.toHaveProperty('greeting');
  expect(agent.tools).toEqual(['end_call_general']);
});

test('any value in any field is converted or refused', () => {
  const fields = [
    'url',
    'method',
    'headers',
    'query_params',
    'parameters',
    'response_variables',
    'timeout_ms',
    'max_retry',
    'variables',
    'transfer_destination',
    'event_type_id',
    'timezone',
    'name',
  ];
  const type = fc.constantFrom('custom', 'transfer_call', 'book_appointment_cal', 'extract_dynamic_variable');
  fc.assert(
    fc.property(type, fc.constantFrom(...fields), fc.jsonValue({ maxDepth: 3 }), (type, field, value) => {
      try {
        const tool = custom({
          type,
          number: '+15550100',
          cal_api_key: 'k',
          event_type_id: 1,
          [field]: value,
        });
        const { tools, notes } = convert({ general_tools: [tool] });
        return tools.size === 1 || notes.some(({ path }) => path === 'llm.general_tools[0]');
      } catch (error) {
        return error instanceof ToolbusError && error.message.startsWith('llm.general_tools[0].');
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('a tenant whose schemas have used up their time is refused, and no tool is left out for that', () => {
  const spent = jest.spyOn(CpuBudget.prototype, 'grant').mockReturnValue(0);
  const general_tools = [custom({ parameters: { type: 'object', properties: { a: { type: 'string' } } } })];
  expect(() => withSchemaBudgetOf('tenant', () => convert({ general_tools }))).toThrow(
    expect.objectContaining({ code: 'rate_limited' }),
  );
  spent.mockRestore();
});

test('miscased choices and slips in a schema are read as they were meant, with a note', () => {
  const parameters = { type: 'object', properties: { zip: { type: 'String', enum: [1], required: true } } };
  const speech = { speak_during_execution: true, execution_message_description: 'Wait' };
  const { agent, tools, notes } = convert({
    start_speaker: 'User',
    begin_message: 'Hi',
    general_tools: [custom({ parameters, ...speech, execution_message_type: 'STATIC_TEXT' })],
  });
  expect(agent.greeting).toBeUndefined();
  expect(tools.get('f')).toMatchObject({
    parameters: { properties: { zip: { type: 'string', enum: ['1'] } }, required: ['zip'] },
    speech: { during: { text: 'Wait' } },
  });
  expect([...new Set(notes.map(({ path }) => path))]).toEqual([
    'llm.start_speaker',
    'llm.begin_message',
    'llm.general_tools[0].parameters',
    'llm.general_tools[0].execution_message_type',
  ]);
});
