import { textOfParts } from '../../services/orchestrator/src/messages/message';
import { upgradeAssistantMessage } from '../../services/orchestrator/src/providers';
import { modelRig, user } from './rig';

const call = (id: string, opaque?) => ({ id, name: 'stock', arguments: { sku: id }, opaque });
const block = (id: string, text_before: number, calls_before: number) => ({
  block: { id },
  text_before,
  calls_before,
});
const results = ['a', 'b'].map((callId) => ({
  role: 'tool',
  parts: [{ type: 'result', callId, text: 'ok' }],
}));

/** An assistant's message of storage format 1, with reasoning before, inside and after its text and calls. */
const withBlocks = (source: string) => ({
  content: 'One. Two.',
  calls: [call('a'), call('b')],
  opaque: {
    source,
    fields: { blocks: [block('r1', 0, 0), block('r2', 4, 1), block('r3', 9, 2)], phase: 'commentary' },
  },
});
const withFields = (source: string) => ({
  content: 'One. Two.',
  calls: [call('a', { source, fields: { extra_content: { signature: 's' } } }), call('b')],
  opaque: { source, fields: { reasoning_content: 'Hm' } },
});

// The bodies are those that release 0.1.0 (a5b7ade) sends for these messages, plus the type of an answer's item.
describe.each([
  {
    provider: 'anthropic',
    stored: withBlocks,
    toOwnModel:
      '{"stream":true,"max_tokens":4096,"model":"m","messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]},{"role":"assistant","content":[{"id":"r1"},{"type":"text","text":"One."},{"type":"tool_use","id":"a","name":"stock","input":{"sku":"a"}},{"id":"r2"},{"type":"text","text":" Two."},{"type":"tool_use","id":"b","name":"stock","input":{"sku":"b"}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"ok"},{"type":"tool_result","tool_use_id":"b","content":"ok"}]}],"tools":[{"name":"stock","input_schema":{"type":"object"}}],"tool_choice":{"type":"none"},"thinking":{"block_binding":{"prefix_mismatch_behavior":"drop_block"},"type":"adaptive"}}',
    toOtherModel:
      '{"stream":true,"max_tokens":4096,"model":"other","messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]},{"role":"assistant","content":[{"type":"text","text":"One. Two."},{"type":"tool_use","id":"a","name":"stock","input":{"sku":"a"}},{"type":"tool_use","id":"b","name":"stock","input":{"sku":"b"}}]},{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"ok"},{"type":"tool_result","tool_use_id":"b","content":"ok"}]}],"tools":[{"name":"stock","input_schema":{"type":"object"}}],"tool_choice":{"type":"none"}}',
  },
  {
    provider: 'openai',
    stored: withBlocks,
    toOwnModel:
      '{"stream":true,"store":false,"model":"m","input":[{"role":"user","content":"Hi"},{"id":"r1"},{"type":"message","role":"assistant","content":"One.","phase":"commentary"},{"type":"function_call","call_id":"a","name":"stock","arguments":"{\\"sku\\":\\"a\\"}"},{"id":"r2"},{"type":"message","role":"assistant","content":" Two.","phase":"commentary"},{"type":"function_call","call_id":"b","name":"stock","arguments":"{\\"sku\\":\\"b\\"}"},{"type":"function_call_output","call_id":"a","output":"ok"},{"type":"function_call_output","call_id":"b","output":"ok"}]}',
    toOtherModel:
      '{"stream":true,"store":false,"model":"other","input":[{"role":"user","content":"Hi"},{"type":"message","role":"assistant","content":"One. Two."},{"type":"function_call","call_id":"a","name":"stock","arguments":"{\\"sku\\":\\"a\\"}"},{"type":"function_call","call_id":"b","name":"stock","arguments":"{\\"sku\\":\\"b\\"}"},{"type":"function_call_output","call_id":"a","output":"ok"},{"type":"function_call_output","call_id":"b","output":"ok"}]}',
  },
  {
    provider: 'openai-compatible',
    stored: withFields,
    toOwnModel:
      '{"stream":true,"stream_options":{"include_usage":true},"model":"m","messages":[{"role":"user","content":"Hi"},{"reasoning_content":"Hm","role":"assistant","content":"One. Two.","tool_calls":[{"extra_content":{"signature":"s"},"id":"a","type":"function","function":{"name":"stock","arguments":"{\\"sku\\":\\"a\\"}"}},{"id":"b","type":"function","function":{"name":"stock","arguments":"{\\"sku\\":\\"b\\"}"}}]},{"role":"tool","tool_call_id":"a","content":"ok"},{"role":"tool","tool_call_id":"b","content":"ok"}]}',
    toOtherModel:
      '{"stream":true,"stream_options":{"include_usage":true},"model":"other","messages":[{"role":"user","content":"Hi"},{"role":"assistant","content":"One. Two.","tool_calls":[{"id":"a","type":"function","function":{"name":"stock","arguments":"{\\"sku\\":\\"a\\"}"}},{"id":"b","type":"function","function":{"name":"stock","arguments":"{\\"sku\\":\\"b\\"}"}}]},{"role":"tool","tool_call_id":"a","content":"ok"},{"role":"tool","tool_call_id":"b","content":"ok"}]}',
  },
])(
  'a message that was stored for $provider in format 1',
  ({ provider, stored, toOwnModel, toOtherModel }) => {
    const ask = modelRig(provider);

    it('is sent as before, but for cache marks, to its own model and to another', async () => {
      const { host } = (await ask({})).sent.headers;
      const message = { role: 'assistant', ...upgradeAssistantMessage(stored(`${provider} ${host} m`)) };
      const fields = { tools: [], messages: [user('Hi'), message, ...results] };
      const bodyFor = async (model) =>
        (await ask({}, { ...fields, model: { model, options: { cache_control: null } } })).sent.body;
      expect(await bodyFor('m')).toEqual(JSON.parse(toOwnModel));
      expect(await bodyFor('other')).toEqual(JSON.parse(toOtherModel));
    });
  },
);

it('keeps the order of text, calls and reasoning, and the other provider data', () => {
  const { parts, providerData } = upgradeAssistantMessage(withBlocks('s'));
  expect(parts.map(({ type }) => type).join(' ')).toBe('reasoning text call reasoning text call reasoning');
  expect(providerData).toEqual({ source: 's', fields: { phase: 'commentary' } });
});

it('keeps the text of a message that was shortened after its reasoning was placed', () => {
  expect(textOfParts(upgradeAssistantMessage({ ...withBlocks('s'), content: 'On' }).parts)).toBe('On');
  expect(upgradeAssistantMessage({ content: '' })).toEqual({ parts: [] });
});
