import type { ToolInput } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, mapValues, objectOf } from '#json';
import { ownValue } from '#json';
import { placeholdersIn } from '#placeholders';
import { faultOfName, PLACEHOLDER_KEY } from '../../../definitions/names';
import { withKey } from '../../../definitions/parameters';
import { renamePlaceholders } from '../../../definitions/renaming';
import { convertValue } from '../../../definitions/typed-text';
import { jsonIn } from '../forms/faults';
import { jsonText, type ToolForm } from './tool-form';

/** The keywords whose schemas speak of the same object as the schema that holds them. */
const SAME_OBJECT = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];

/** All that names the parameter follows it, apart from the schema of the parameters itself. */
export function withRenamedParameter(form: ToolForm, from: string, to: string): ToolForm {
  // A name that no placeholder can hold leaves the old ones, which are then marked.
  const follow = <T>(template: T): T =>
    faultOfName(to, PLACEHOLDER_KEY, [])
      ? template
      : renamePlaceholders(template, `input.${from}`, `input.${to}`);
  const { approval, once, speech } = form.rest;
  const { placements } = form.endpoint;
  const otherTarget = jsonIn(form.otherTarget);
  return {
    ...withExampleArguments(form, (given) => renamedKey(given, from, to)),
    inputs: form.inputs.map((input) => (input.name === from ? { ...input, name: to } : input)),
    endpoint: withKey(
      follow(form.endpoint),
      'placements',
      isJsonObject(placements) ? renamedPlacement(placements, from, to) : undefined,
    ),
    headers: follow(form.headers),
    otherTarget: otherTarget === undefined ? form.otherTarget : jsonText(follow(otherTarget)),
    template: follow(form.template),
    rest: {
      ...form.rest,
      once: follow(once),
      speech: follow(speech),
      approval:
        typeof approval === 'object' && approval.when
          ? { ...approval, when: renamedInSchema(approval.when, from, to) as JsonObject }
          : approval,
    },
  };
}

/** What means nothing without the parameter goes with it. Texts and conditions stay, for `leftoversOf` to mark. */
export function withoutParameter(form: ToolForm, name: string): ToolForm {
  const { endpoint } = form;
  return {
    ...withExampleArguments(form, (given) => withKey(given, name, undefined)),
    inputs: form.inputs.filter((input) => input.name !== name),
    endpoint: isJsonObject(endpoint.placements)
      ? withKey(endpoint, 'placements', withKey(endpoint.placements, name, undefined))
      : endpoint,
  };
}

/** Its default and its examples take the new type, where they can. */
export function withRetypedParameter(form: ToolForm, name: string, schema: JsonObject): ToolForm {
  const convert = (value: Json | undefined) => convertValue(value, { schema, placeholders: true }).value;
  return {
    ...withExampleArguments(form, (given) => withKey(given, name, convert(ownValue(given, name)))),
    inputs: form.inputs.map((input) =>
      input.name === name && input.default !== null ? { ...input, default: convert(input.default) } : input,
    ),
  };
}

export interface Leftover {
  /** As in "The URL". */
  place: string;
  name: string;
}

/** The places that name a parameter which is not among `declared`. */
export function leftoversOf(tool: ToolInput, declared: readonly string[]): Leftover[] {
  const { url, headers, body, placements, ...others } = (tool.target ?? {}) as JsonObject;
  const places: Record<string, string[]> = {
    'The URL': inputsIn(url),
    'A header': inputsIn(headers),
    'The body': inputsIn(body),
    'The target': [...inputsIn(others), ...Object.keys(placements ?? {})],
    'The result template': inputsIn(tool.result),
    'The business key': inputsIn(tool.once),
    'What is said while it runs': inputsIn(tool.speech),
    'The condition for approval': typeof tool.approval === 'object' ? namesInSchema(tool.approval.when) : [],
    'An input': Object.keys(tool.inputs ?? {}),
    'An example': (tool.examples ?? []).flatMap((example) => Object.keys(example.arguments)),
  };
  return Object.entries(places).flatMap(([place, names]) =>
    [...new Set(names)].filter((name) => !declared.includes(name)).map((name) => ({ place, name })),
  );
}

function inputsIn(template: unknown): string[] {
  return placeholdersIn((template ?? null) as Json).flatMap(
    (path) => /^input\.([^.[]+)/.exec(path)?.[1] ?? [],
  );
}

function withExampleArguments(form: ToolForm, change: (given: JsonObject) => JsonObject): ToolForm {
  const examples = form.examples?.map((example) => {
    const given = jsonIn(example.arguments);
    return isJsonObject(given) ? { ...example, arguments: jsonText(change(given)) } : example;
  });
  return { ...form, examples };
}

function renamedKey(object: JsonObject, from: string, to: string): JsonObject {
  return objectOf(entriesOf(object).map(([key, value]) => [key === from ? to : key, value]));
}

/** A placed argument has a name that the endpoint chose, and so still goes out under it. */
function renamedPlacement(placements: JsonObject, from: string, to: string): JsonObject {
  const own = ownValue(placements, from);
  if (!isJsonObject(own)) return placements;
  const name = own.name ?? from;
  return renamedKey(
    withKey(placements, from, withKey(own, 'name', name === to ? undefined : name)),
    from,
    to,
  );
}

/** In a schema of the arguments, such as a condition. */
export function renamedInSchema(schema: Json, from: string, to: string): Json {
  if (Array.isArray(schema)) return schema.map((part) => renamedInSchema(part, from, to));
  if (!isJsonObject(schema)) return schema;
  return mapValues(schema, (value, keyword) => {
    if (keyword === 'properties' && isJsonObject(value)) return renamedKey(value, from, to);
    if (keyword === 'required' && Array.isArray(value))
      return value.map((name) => (name === from ? to : name));
    return SAME_OBJECT.includes(keyword) ? renamedInSchema(value, from, to) : value;
  });
}

function namesInSchema(schema: Json | undefined): string[] {
  if (Array.isArray(schema)) return schema.flatMap(namesInSchema);
  if (!isJsonObject(schema)) return [];
  return [
    ...Object.keys(schema.properties ?? {}),
    ...(Array.isArray(schema.required) ? schema.required.filter((name) => typeof name === 'string') : []),
    ...SAME_OBJECT.flatMap((keyword) => namesInSchema(schema[keyword])),
  ];
}
