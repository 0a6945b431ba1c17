import { chunk } from './rig';

export const block = (index, content_block) => ({ type: 'content_block_start', index, content_block });
export const delta = (index, fields) => ({ type: 'content_block_delta', index, delta: fields });
export const stop = (stop_reason, usage = {}) => ({ type: 'message_delta', delta: { stop_reason }, usage });
export const item = (fields) => ({ type: 'response.output_item.done', item: fields });

/** For each API: the event for a text or a call, the events that end or cut off a stream, and a whole reply. */
export const PROTOCOLS = {
  'openai-compatible': {
    say: (content) => chunk({ content }),
    call: (name, text) => chunk({ tool_calls: [{ index: 0, function: { name, arguments: text } }] }),
    end: [chunk({}, 'stop'), '[DONE]'],
    cut: [chunk({}, 'length'), '[DONE]'],
    whole: (content) => ({ choices: [{ message: { content }, finish_reason: 'stop' }] }),
  },
  openai: {
    say: (text) => ({ type: 'response.output_text.delta', delta: text }),
    call: (name, text) => item({ type: 'function_call', name, arguments: text }),
    end: [{ type: 'response.completed', response: { output: [] } }],
    cut: [{ type: 'response.incomplete', response: { incomplete_details: { reason: 'max_output_tokens' } } }],
    whole: (text) => ({ output: [{ type: 'message', content: [{ type: 'output_text', text }] }] }),
  },
  anthropic: {
    say: (text) => delta(0, { type: 'text_delta', text }),
    call: (name, text) => block(1, { type: 'tool_use', name, input: text }),
    end: [stop('end_turn'), { type: 'message_stop' }],
    cut: [stop('max_tokens'), { type: 'message_stop' }],
    whole: (text) => ({ content: [{ type: 'text', text }], stop_reason: 'end_turn' }),
  },
};
