import type { Speech, ToolInput } from '#contracts';
import { type JsonObject, parseStoredJson, stringifyJson } from '#json';
import { checkItem } from '../batches/batch-item';
import { toolKind } from '../tools/tool-kind';
import { calTool, endCall, extractVariables, transferCall } from './builtin-tools';
import { customFunction } from './custom-function';
import type { Source } from './source';

const CONVERTERS = new Map<string, (source: Source) => ToolInput | undefined>([
  ['custom', customFunction],
  ['end_call', endCall],
  ['transfer_call', transferCall],
  ['check_availability_cal', (source) => calTool('check_availability_cal', source)],
  ['book_appointment_cal', (source) => calTool('book_appointment_cal', source)],
  ['extract_dynamic_variable', extractVariables],
]);

const DEFAULT_SPEECH = 'Say in one short sentence what you are doing, so that it fits the conversation.';

/** Gives nothing, and reports why, for a tool that cannot be carried over. */
export function convertTool(source: Source): ToolInput | undefined {
  const { part, state, variables } = source;
  const type = part.requiredText('type');
  const convert = CONVERTERS.get(type);
  if (!convert) part.report('', `It is left out: Toolbus cannot import a tool of the type "${type}".`);
  const converted = convert?.(source);
  if (!converted) return undefined;

  const name = part.requiredText('name');
  const description = variables.textAt(part, 'description', state);
  // Through text, so that no member is undefined and the tool is what a client could have sent.
  const tool = parseStoredJson<ToolInput>(
    stringifyJson({ description, ...converted, speech: speechOf(source) }),
  );
  part.skip('tool_id');
  part.reportUnread({ enable_typing_sound: 'Toolbus makes no sound of its own.' });
  const definition = definitionOf(name, tool);
  return (
    part.unlessRefused('', () => checkItem(toolKind, { kind: 'tool', definition, field: part.path })) && tool
  );
}

export function definitionOf(name: string, input: object): JsonObject {
  return { name, ...input };
}

function speechOf({ part, state, variables }: Source): Speech | undefined {
  const after = part.flag('speak_after_execution') === false ? false : undefined;
  const isFixed = part.choice('execution_message_type', ['static_text', 'prompt']) === 'static_text';
  part.skip('execution_message_description');
  if (!part.flag('speak_during_execution')) return after === undefined ? undefined : { after };
  const message = variables.textAt(part, 'execution_message_description', state);
  if (isFixed && !message)
    part.report('execution_message_type', 'It has no text, so the model words the message.');
  return { during: isFixed && message ? { text: message } : { prompt: message ?? DEFAULT_SPEECH }, after };
}
