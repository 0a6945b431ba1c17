import type { Inputs, Mode, Result, Target, Tool, ToolExample, ToolInput } from '#contracts';
import { isJsonObject, type Json, type JsonObject, objectOf, stringifyJson } from '#json';
import { withoutKeys } from '#json';
import { unlessEmpty } from '../../../definitions/emptiness';
import type { Pair } from '../../../kit';
import { type Fault, jsonIn } from '../forms/faults';
import { linesIn } from '../forms/lines';
import { recordOf } from '../forms/pairs';

export const SOURCES = ['webhook', 'n8n', 'dify', 'make'] as const;
export type Source = (typeof SOURCES)[number];

export const CALLEES = ['workflow', 'agent'] as const;
export type Callee = (typeof CALLEES)[number];

/** Choices that can be made in passing, and describe no endpoint by themselves. */
const INCIDENTAL_FIELDS = ['method', 'body_format', 'body', 'callback'];

const PLATFORM_FIELDS = {
  n8n: ['url', 'method', 'api_key', 'basic_auth', 'callback'],
  dify: ['url', 'api_key', 'user', 'callback'],
  make: ['url', 'api_key', 'callback'],
};

export interface InputForm {
  name: string;
  visible?: boolean;
  default?: Json;
}

export interface ExampleForm {
  input: string;
  arguments: string;
}

/** A tool while it is edited. JSON is held as text, which need not parse yet. */
export interface ToolForm {
  name: string;
  description: string;
  /** One on each line. */
  tags?: string;
  parameters: string;
  examples?: ExampleForm[];
  mode?: Mode;
  source: Source | Callee | 'other';
  /** The name of the workflow or agent. */
  callee?: string;
  /** The target's fields, other than its type and headers, for any of `SOURCES`. */
  endpoint: JsonObject;
  headers: Pair[];
  otherTarget: string;
  /** The mock's output, which previews use too. */
  sample: string;
  resultType?: Result['type'];
  template: string;
  inputs: InputForm[];
  hidden: string[];
  variables: Pair[];
  outputSchema: string;
  maxChars?: number;
  /** Every other field, as the API has it. */
  rest: ToolInput;
}

export function jsonText(value: unknown): string {
  return value === undefined ? '' : stringifyJson(value, 2);
}

export function bodyOfVersion({
  name,
  version,
  created_at,
  created_by,
  notes,
  inherited,
  ...body
}: Tool): ToolInput {
  return body;
}

export function isCallee(type: string): type is Callee {
  return (CALLEES as readonly string[]).includes(type);
}

export function isSource(type: string): type is Source {
  return (SOURCES as readonly string[]).includes(type);
}

export function formOf(name: string, body: ToolInput): ToolForm {
  const {
    description = '',
    tags = [],
    parameters,
    examples,
    mode,
    target,
    mock,
    result,
    inputs = {},
    outputs = {},
    ...rest
  } = body;
  const type = target?.type ?? 'webhook';
  const endpoint = isSource(type) ? ((target ?? {}) as JsonObject) : {};
  return {
    name,
    description,
    tags: tags.join('\n'),
    parameters: jsonText(parameters),
    examples: examples?.map(({ input = '', arguments: args }) => ({ input, arguments: jsonText(args) })),
    mode,
    source: isSource(type) || isCallee(type) ? type : 'other',
    callee: isCallee(type) ? (target as { name: string }).name : undefined,
    endpoint: withoutKeys(endpoint, ['type', 'headers']),
    headers: Object.entries((endpoint.headers ?? {}) as Record<string, string>),
    otherTarget: isSource(type) || isCallee(type) ? '' : jsonText(target),
    sample: jsonText(mock?.output),
    resultType: result?.type,
    template: result?.type === 'template' ? result.template : '',
    inputs: Object.entries(inputs).map(([input, settings]) => ({ name: input, ...settings })),
    hidden: outputs.hidden ?? [],
    variables: Object.entries(outputs.variables ?? {}),
    outputSchema: jsonText(outputs.schema),
    maxChars: outputs.max_chars,
    rest,
  };
}

/** A field that cannot be read is left out, and named among the faults. */
export function bodyOf(form: ToolForm): { body: ToolInput; faults: Fault[] } {
  const faults: Fault[] = [];
  const parameters = objectIn(form.parameters, 'parameters', faults);
  const target = targetOf(form, faults);
  const output = jsonIn(form.sample, 'mock.output', faults);
  const body = {
    description: form.description || undefined,
    tags: linesIn(form.tags ?? ''),
    // An agent's tool gets `task` only where it has no schema at all.
    parameters: target?.type === 'agent' && statesNone(parameters) ? undefined : parameters,
    examples: form.examples?.map((example, index) => exampleOf(example, `examples[${index}]`, faults)),
    mode: form.mode,
    target,
    mock: output === undefined ? undefined : { output },
    result: resultOf(form, faults),
    inputs: inputsOf(form.inputs),
    outputs: unlessEmpty({
      schema: objectIn(form.outputSchema, 'outputs.schema', faults),
      max_chars: form.maxChars,
      hidden: form.hidden.length > 0 ? form.hidden : undefined,
      variables: recordOf(form.variables, 'outputs.variables', faults),
    }),
    ...form.rest,
  };
  return { body, faults };
}

export function objectIn(text: string, field: string, faults: Fault[]): JsonObject | undefined {
  const value = jsonIn(text, field, faults);
  if (value === undefined || isJsonObject(value)) return value;
  faults.push({ field, message: 'must be a JSON object' });
  return undefined;
}

export function exampleOf(
  { input, arguments: text }: ExampleForm,
  field: string,
  faults: Fault[],
): ToolExample {
  return { input: input || undefined, arguments: objectIn(text, `${field}.arguments`, faults) ?? {} };
}

function targetOf(form: ToolForm, faults: Fault[]): Target | undefined {
  const { source, endpoint, mode = 'live' } = form;
  if (source === 'other') return objectIn(form.otherTarget, 'target', faults) as Target | undefined;
  if (isCallee(source)) {
    if (form.callee) return { type: source, name: form.callee };
    if (mode === 'live') faults.push({ field: 'target.name', message: 'is required' });
    return undefined;
  }
  const fields = Object.entries(endpoint).filter(([key, value]) => {
    const belongs = source === 'webhook' ? key !== 'user' : PLATFORM_FIELDS[source].includes(key);
    return belongs && (value !== '' || key === 'body');
  });
  const headers = recordOf(form.headers, 'target.headers', faults);
  if (mode !== 'live' && !headers && fields.every(([key]) => INCIDENTAL_FIELDS.includes(key)))
    return undefined;
  const needed = source === 'dify' ? 'api_key' : 'url';
  if (!endpoint[needed]) faults.push({ field: `target.${needed}`, message: 'is required' });
  return { type: source, ...objectOf(fields), headers } as Target;
}

function resultOf({ resultType: type, template }: ToolForm, faults: Fault[]): Result | undefined {
  if (type !== 'template') return type && { type };
  if (template) return { type, template };
  faults.push({ field: 'result.template', message: 'is required' });
  return undefined;
}

function inputsOf(inputs: InputForm[]): Inputs | undefined {
  const entries = inputs.flatMap(({ name, default: value, visible }) => {
    const settings = unlessEmpty({ default: value, visible });
    return settings ? [[name, settings] as [string, Json]] : [];
  });
  return entries.length > 0 ? (objectOf(entries) as Inputs) : undefined;
}

export function statesNone({
  type,
  properties,
  required,
  additionalProperties,
  ...others
}: JsonObject = {}): boolean {
  return Object.keys({ ...others, ...(properties as JsonObject) }).length === 0;
}
