import { type Static, Type } from '@sinclair/typebox';
import { stringifyJson } from '#json';
import { LIMITS } from '../limits';
import { AnyJson, AnyObject, Choice, Closed, Ignored, Label, MapOf, Name, Tagged } from '../shapes';
import { defineDefinitionOperations, ignoredVersionFields, versionFields } from './definition-operations';
import { Target } from './targets';

const DAY_MS = 86_400_000;

export const TOOL_DEFAULTS = {
  timeout_ms: 30_000,
  max_attempts: 3,
  backoff_ms: 200,
  max_chars: 100_000,
  approval_timeout_ms: DAY_MS,
  once_within_ms: DAY_MS,
} as const;

/** What every provider accepts. A model knows a tool of any other name by an alias. */
export const PORTABLE_TOOL_NAME = /^[A-Za-z_][\w-]{0,62}$/;

export const Mode = Choice(['live', 'mock', 'dry_run']);
export type Mode = Static<typeof Mode>;

export const Inputs = MapOf(
  Closed({ default: Type.Optional(AnyJson), visible: Type.Optional(Type.Boolean({ default: true })) }),
);
export type Inputs = Static<typeof Inputs>;

/** In a parameter's schema: its `const` is hidden only to spare a model, and so is not masked in replies. */
export const PUBLIC_KEYWORD = 'x-public';

export const Outputs = Closed({
  schema: Type.Optional(AnyObject),
  max_chars: Type.Optional(
    Type.Integer({ minimum: 1, maximum: 4_000_000, default: TOOL_DEFAULTS.max_chars }),
  ),
  hidden: Type.Optional(Type.Array(Type.String(), { maxItems: 256 })),
  variables: Type.Optional(MapOf(Type.String(), { maxProperties: 256 })),
});
export type Outputs = Static<typeof Outputs>;

export const Result = Tagged([
  Closed({ type: Type.Literal('model') }),
  Closed({ type: Type.Literal('direct') }),
  Closed({ type: Type.Literal('template'), template: Type.String({ minLength: 1, maxLength: 100_000 }) }),
]);
export type Result = Static<typeof Result>;

const SpokenText = Type.Optional(Type.String({ minLength: 1, maxLength: 10_000 }));
export const Speech = Closed({
  during: Type.Optional(
    Closed({ text: SpokenText, prompt: SpokenText }, { minProperties: 1, maxProperties: 1 }),
  ),
  after: Type.Optional(Type.Boolean({ default: true })),
});
export type Speech = Static<typeof Speech>;

export const Approval = Type.Union([
  Type.Boolean(),
  Closed({
    when: Type.Optional(AnyObject),
    timeout_ms: Type.Optional(Type.Integer({ minimum: 1, maximum: 30 * DAY_MS, default: DAY_MS })),
  }),
]);

export const OnceSettings = Closed({
  key: Type.Optional(
    Type.String({
      minLength: 1,
      maxLength: 1024,
      description:
        'A text with placeholders. Default: the arguments, the variables that the target reads, and the user',
    }),
  ),
  per: Type.Optional(Choice(['tenant', 'user', 'conversation', 'turn'], { default: 'tenant' })),
  within_ms: Type.Optional(Type.Integer({ minimum: 1, maximum: 3660 * DAY_MS, default: DAY_MS })),
});
export type OnceSettings = Static<typeof OnceSettings>;

export const Once = Type.Union([Type.Literal(true), OnceSettings], {
  description: 'Lets a call take effect once for a business key, whatever asks for it',
});
export type Once = Static<typeof Once>;

export const ToolExample = Closed({
  input: Type.Optional(Type.String({ minLength: 1, maxLength: 10_000, description: 'What a user said' })),
  arguments: AnyObject,
});
export type ToolExample = Static<typeof ToolExample>;

/** For a model or a protocol that has no field for examples. */
export function descriptionWithExamples(
  description: string | undefined,
  examples: ToolExample[] = [],
): string | undefined {
  if (examples.length === 0) return description;
  const lines = examples.map(
    ({ input, arguments: args }) => `- ${input ? `For ${stringifyJson(input)}: ` : ''}${stringifyJson(args)}`,
  );
  return `${description ? `${description}\n\n` : ''}Example arguments:\n${lines.join('\n')}`;
}

/** The settings that an agent may override for its own use of a tool. */
export const overridableToolFields = {
  description: Type.Optional(Type.String({ maxLength: 100_000 })),
  mode: Type.Optional(Mode),
  inputs: Type.Optional(Inputs),
  outputs: Type.Optional(Outputs),
  result: Type.Optional(Result),
  speech: Type.Optional(Speech),
  approval: Type.Optional(Approval),
};

export const ToolAnnotations = Closed(
  {
    title: Type.Optional(Type.String({ maxLength: 1024 })),
    read_only: Type.Optional(Type.Boolean()),
    destructive: Type.Optional(Type.Boolean()),
    open_world: Type.Optional(Type.Boolean()),
  },
  { description: 'Hints for MCP clients. They change nothing in how a call is run' },
);
export type ToolAnnotations = Static<typeof ToolAnnotations>;

export const toolFields = {
  ...overridableToolFields,
  tags: Type.Optional(Type.Array(Label, { maxItems: LIMITS.tagsPerTool })),
  annotations: Type.Optional(ToolAnnotations),
  parameters: Type.Optional(AnyObject),
  examples: Type.Optional(Type.Array(ToolExample, { maxItems: LIMITS.examplesPerTool })),
  target: Type.Optional(Target),
  mock: Type.Optional(Closed({ output: AnyJson })),
  background: Type.Optional(Type.Boolean()),
  timeout_ms: Type.Optional(
    Type.Integer({ minimum: 1, maximum: 3_600_000, default: TOOL_DEFAULTS.timeout_ms }),
  ),
  retry: Type.Optional(
    Closed({
      max_attempts: Type.Optional(
        Type.Integer({ minimum: 1, maximum: 20, default: TOOL_DEFAULTS.max_attempts }),
      ),
      backoff_ms: Type.Optional(
        Type.Integer({ minimum: 0, maximum: 3_600_000, default: TOOL_DEFAULTS.backoff_ms }),
      ),
    }),
  ),
  idempotent: Type.Optional(Type.Boolean()),
  once: Type.Optional(Once),
};

/** Whether sending a call twice is harmless. A built-in tool is saved with `idempotent` set. */
export function isIdempotent({ idempotent, target }: { idempotent?: boolean; target?: Target }): boolean {
  // Only a plain webhook's GET is safe: on a workflow platform, even a GET runs a flow.
  return idempotent ?? (target?.type === 'webhook' && target.method === 'GET');
}

export const ToolInput = Closed(
  {
    ...toolFields,
    type: Type.Optional(Type.Literal('function')),
    function: Type.Optional(
      Closed(
        {
          name: Type.Optional(Type.String()),
          description: toolFields.description,
          parameters: toolFields.parameters,
          strict: Type.Optional(Type.Union([Type.Boolean(), Type.Null()])),
        },
        { description: 'A function as OpenAI writes it, in place of `description` and `parameters`' },
      ),
    ),
    ...ignoredVersionFields,
    notes: Ignored,
    inherited: Ignored,
  },
  { title: 'ToolInput' },
);
export type ToolInput = Static<typeof ToolInput>;

export const InheritedFields = Type.Object(
  { description: Type.Optional(Type.String()), parameters: Type.Optional(AnyObject) },
  {
    title: 'InheritedFields',
    description: 'What the tool now takes from its workflow or agent, because it does not state it',
  },
);
export type InheritedFields = Static<typeof InheritedFields>;

export const Tool = Type.Object(
  {
    name: Name,
    ...versionFields,
    ...toolFields,
    notes: Type.Optional(
      Type.Array(Type.String(), {
        description: 'Only from refresh-parameters: what the form has and the tool lacks',
      }),
    ),
    inherited: Type.Optional(InheritedFields),
  },
  { title: 'Tool' },
);
export type Tool = Static<typeof Tool>;

export const ToolOperations = defineDefinitionOperations('tool', Name, ToolInput, Tool, { hasTags: true });
