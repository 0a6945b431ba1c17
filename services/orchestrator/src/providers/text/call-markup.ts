// What models write around a call when their server does not take it out of the text.

export const FENCES = ['```json', '```tool_call', '```tool_code', '```xml', '```'];

/** DeepSeek writes `<invoke>` markup with this before the name of each tag. */
export const DEEPSEEK_TAG_PREFIX = '｜DSML｜';

export const OPENING_MARKERS = [
  '<tool_call>',
  '<tool_calls>',
  '<function_call>',
  '<function_calls>',
  '<TOOLCALL>',
  '<minimax:tool_call>',
  '<seed:tool_call>',
  '[TOOL_CALLS]',
  '<|tool_call|>',
  '<|python_tag|>',
  '<|python_start|>',
  '<|tool_call_start|>',
  '<|tool_calls_section_begin|>',
  '<|tool_call_begin|>',
  '<｜tool▁calls▁begin｜>',
  '<｜tool▁call▁begin｜>',
];

export const CLOSING_MARKERS = [
  ...OPENING_MARKERS.filter((marker) => /^<\w/.test(marker)).map((marker) => marker.replace('<', '</')),
  '</function>',
  '</invoke>',
  '<|/tool_call|>',
  '<|eom_id|>',
  '<|eot_id|>',
  '<|python_end|>',
  '<|tool_call_end|>',
  '<|tool_calls_section_end|>',
  '<｜tool▁calls▁end｜>',
  '<｜tool▁call▁end｜>',
];

/** The fields of a call in JSON. */
export const NAME_KEYS = ['name', 'tool', 'tool_name', 'function'];
export const ARGUMENT_KEYS = ['arguments', 'parameters', 'args', 'input'];
export const WRAPPER_KEYS = ['function', 'function_call', 'tool_call', 'tool_calls'];
export const IGNORED_KEYS = ['type', 'id', 'index'];
