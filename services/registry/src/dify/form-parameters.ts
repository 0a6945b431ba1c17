import { CALLBACK_ARGUMENT, ToolbusError } from '#contracts';
import {
  entriesOf,
  isJsonObject,
  type Json,
  JsonError,
  type JsonObject,
  objectOf,
  parseJson,
  textOf,
} from '#json';

/** The kinds of field that a model can fill. The others are files, or come from elsewhere. */
const TYPES = new Map([
  ['text-input', 'string'],
  ['paragraph', 'string'],
  ['select', 'string'],
  ['number', 'number'],
  ['checkbox', 'boolean'],
  ['json_object', 'object'],
]);

/** Turns a Dify app's `user_input_form` into a JSON Schema, and adds what it leaves out to `notes`. */
export function parametersOfForm(form: Json[], hasCallback: boolean, notes: string[]): JsonObject {
  const properties = new Map<string, Json>();
  const required = new Set<string>();
  for (const [kind, field] of form.flatMap((item): [string, Json][] =>
    isJsonObject(item) ? entriesOf(item) : [['', item]],
  )) {
    if (!isJsonObject(field) || typeof field.variable !== 'string') {
      notes.push('A field with no variable is left out.');
      continue;
    }
    const name = field.variable;
    const note = (text: string): void => void notes.push(`"${name}" ${text}.`);
    const type = TYPES.get(kind);
    if (kind === 'external_data_tool') note('is left out, as Dify fills it itself');
    else if (hasCallback && name === CALLBACK_ARGUMENT)
      note("is left out, as it gets the call's callback URL");
    else if (type) {
      if (properties.has(name)) note('is in the form twice, and only the last is read');
      properties.set(name, schemaOf(type, field, note));
      if (field.required === true) required.add(name);
    } else if (field.required === true) {
      const detail = `The app requires "${name}", a ${kind} field, which a model cannot fill. Make it optional, or write the parameters yourself.`;
      throw new ToolbusError('conflict', detail);
    } else note(`is left out, as a model cannot fill a ${kind} field`);
  }
  return { type: 'object', properties: objectOf(properties), required: [...required] };
}

function schemaOf(type: string, field: JsonObject, note: (text: string) => void): JsonObject {
  const { label, description, options, max_length, json_schema } = field;
  const given = type === 'object' && json_schema ? schemaIn(json_schema) : {};
  if (!given) note('takes any object, as its json_schema cannot be read');
  if ((field.default ?? '') !== '') note('has a default, which is left to Dify');
  const schema: JsonObject = { ...given, type };
  const words = description || label;
  if (words) schema.description = textOf(words);
  if (type !== 'string') return schema;
  if (Array.isArray(options) && options.length > 0) schema.enum = [...new Set(options.map(textOf))];
  else if (typeof max_length === 'number' && max_length > 0) schema.maxLength = max_length;
  return schema;
}

/** Dify has kept it both as an object and as text. */
function schemaIn(given: Json): JsonObject | undefined {
  try {
    const schema = typeof given === 'string' ? parseJson(given) : given;
    return isJsonObject(schema) ? schema : undefined;
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}
