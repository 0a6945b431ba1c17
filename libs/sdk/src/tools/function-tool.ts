import type { ToolInput, WorkerResult, WorkerTarget } from '#contracts';
import type { JsonObject } from '#json';
import type { ArgumentsOf, StandardSchema } from './arguments';
import { withExpectedFiles } from './file-arguments';

export interface ToolContext {
  /** The call's id, the same on every attempt. */
  id: string;
  /** The same for a retry by hand too. Pass it on to whatever must not act twice. */
  idempotencyKey: string;
  attempt: number;
  conversationId?: string;
  /** The end user whose call it is. No model can set it. */
  user?: string;
  traceparent: string;
  /** Aborts when the call is cancelled or times out. */
  signal: AbortSignal;
  /** Takes the value of a parameter with `format: 'binary'`, which Toolbus has checked that the call may use. */
  readFile: (id: string) => Promise<File>;
}

type Settings = Omit<
  ToolInput,
  'name' | 'version' | 'created_at' | 'created_by' | 'type' | 'function' | 'target' | 'parameters'
>;

// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a list holds tools that take different arguments
export interface FunctionTool<Arguments = any, Parameters = object> extends Settings {
  name: string;
  /** A Zod object, a JSON Schema or the shorthand. */
  parameters?: Parameters;
  fn: (args: Arguments, context: ToolContext) => unknown;
}

/** Gives the tool back as it is. It is there to infer the type of `fn`'s argument from `parameters`. */
export function tool<const P extends object = object>(
  definition: FunctionTool<NoInfer<ArgumentsOf<P>>, P>,
): FunctionTool<ArgumentsOf<P>, P> {
  return definition;
}

type ErrorKind = NonNullable<NonNullable<WorkerResult['error']>['kind']>;

/** Thrown by `fn` to say what is known of the call's effect, which decides whether it is tried again. */
export class ToolError extends Error {
  override name = 'ToolError';
  readonly kind: ErrorKind;
  readonly output?: unknown;

  constructor(message: string, { kind = 'refused', output }: { kind?: ErrorKind; output?: unknown } = {}) {
    super(message);
    this.kind = kind;
    this.output = output;
  }
}

function standardOf({ parameters }: FunctionTool): StandardSchema['~standard'] | undefined {
  return (parameters as Partial<StandardSchema> | undefined)?.['~standard'];
}

export function definitionOf(tool: FunctionTool, target: WorkerTarget): Omit<ToolInput, 'name'> {
  const { name, fn, parameters, ...settings } = tool;
  if (typeof fn !== 'function') throw new TypeError(`fn of the tool "${name}" must be a function.`);
  const standard = standardOf(tool);
  if (standard && !standard.jsonSchema) {
    throw new TypeError(`parameters of the tool "${name}" cannot give a JSON Schema. Use Zod 4.2 or later.`);
  }
  const schema = standard?.jsonSchema?.input({ target: 'draft-2020-12' }) ?? parameters;
  return { ...settings, parameters: schema as JsonObject | undefined, target };
}

/** Toolbus has checked the JSON Schema. Defaults, transforms and refinements exist only in this process. */
export async function argumentsFor(
  tool: FunctionTool,
  given: JsonObject,
  readFile: ToolContext['readFile'],
): Promise<unknown> {
  const standard = standardOf(tool);
  if (!standard) return given;
  let validation = await standard.validate(given);
  const withFiles = await withExpectedFiles(given, validation.issues ?? [], readFile);
  if (withFiles !== given) validation = await standard.validate(withFiles);
  const { value, issues } = validation;
  if (!issues) return value;
  const faults = issues.map(({ message, path = [] }) => {
    const field = path.map((step) => String(typeof step === 'object' ? step.key : step)).join('.');
    return field ? `${field}: ${message}` : message;
  });
  throw new ToolError(`The arguments are not valid. ${faults.join('; ')}`);
}
