import { type Static, Type } from '@sinclair/typebox';
import type { JsonObject } from '#json';
import { AnyJson, AnyObject, Choice, Closed, Id, MapOf, Name, Tagged } from '../shapes';

export const Headers = MapOf(Type.String({ maxLength: 16_384 }), { maxProperties: 64 });

/** A header of such a name holds a credential. */
export const CREDENTIAL_HEADER = /auth|key|token|secret|cookie|password/i;

/** The Authorization header for an `api_key`, which is often pasted together with its scheme. */
export function bearerOf(key: string): string {
  return `Bearer ${key.replace(/^\s*bearer +/i, '')}`;
}

export const RetellFormat = Closed(
  {
    name: Type.String({ minLength: 1, maxLength: 128 }),
    args_at_root: Type.Optional(Type.Boolean()),
    agent_id: Type.Optional(Type.String({ maxLength: 256 })),
    api_key: Type.Optional(Type.String({ minLength: 1, maxLength: 16_384 })),
  },
  { description: 'Sends what Retell sends to a custom function, signed with `api_key` if there is one' },
);
export type RetellFormat = Static<typeof RetellFormat>;

export const Placement = Closed(
  {
    in: Choice(['path', 'query', 'header', 'cookie', 'body']),
    name: Type.Optional(
      Type.String({ minLength: 1, maxLength: 512, description: "Default: the argument's" }),
    ),
    style: Type.Optional(
      Choice([
        'simple',
        'label',
        'matrix',
        'form',
        'spaceDelimited',
        'pipeDelimited',
        'tabDelimited',
        'deepObject',
        'json',
      ]),
    ),
    explode: Type.Optional(Type.Boolean()),
  },
  { description: 'Where an argument is sent, and how it is written there, as in OpenAPI' },
);
export type Placement = Static<typeof Placement>;

export const Credential = Type.String({ minLength: 1, maxLength: 16_384 });

export const CALLBACK_TIMEOUT_MS = 3_600_000;

export const Callback = Closed(
  {
    timeout_ms: Type.Optional(
      Type.Integer({ minimum: 1, maximum: 30 * 86_400_000, default: CALLBACK_TIMEOUT_MS }),
    ),
  },
  { description: 'The reply only acknowledges the call. Its result comes later, to a callback URL' },
);
export type Callback = Static<typeof Callback>;

export const WebhookTarget = Closed({
  type: Type.Literal('webhook'),
  url: Type.String({ minLength: 1, maxLength: 8192 }),
  method: Type.Optional(Choice(['GET', 'POST', 'PUT', 'PATCH', 'DELETE'], { default: 'POST' })),
  api_key: Type.Optional(Type.String({ minLength: 1, maxLength: 16_384 })),
  headers: Type.Optional(Headers),
  body: Type.Optional(AnyJson),
  retell: Type.Optional(RetellFormat),
  /** With `binary`, `body` names a parameter with `"format": "binary"`, and that file is the whole body. */
  body_format: Type.Optional(Choice(['json', 'form', 'multipart', 'text', 'none', 'binary'])),
  placements: Type.Optional(MapOf(Placement, { maxProperties: 1024 })),
  /** `user:password` */
  basic_auth: Type.Optional(Credential),
  callback: Type.Optional(Callback),
});
export type WebhookTarget = Static<typeof WebhookTarget>;

export function sendsBody({ method = 'POST', body_format }: WebhookTarget): boolean {
  if (method === 'GET' || body_format === 'none') return false;
  return method !== 'DELETE' || body_format !== undefined;
}

export const BuiltinTarget = Closed({
  type: Type.Literal('builtin'),
  name: Type.String({ maxLength: 128 }),
  config: Type.Optional(AnyObject),
});
export type BuiltinTarget = Static<typeof BuiltinTarget>;

export const McpTarget = Closed({
  type: Type.Literal('mcp'),
  url: WebhookTarget.properties.url,
  tool: Type.String({ minLength: 1, maxLength: 512, description: 'Its name on the server' }),
  api_key: Type.Optional(Credential),
  headers: Type.Optional(Headers),
});
export type McpTarget = Static<typeof McpTarget>;

export const WorkerTarget = Closed({
  type: Type.Literal('worker'),
  /** The worker's own name for it. Default: the tool's. */
  function: Type.Optional(Name),
  /** Whose stream takes a conversation's own tool. Default: the id of the conversation that brought it. */
  group: Type.Optional(Id),
});
export type WorkerTarget = Static<typeof WorkerTarget>;

export const WorkflowTarget = Closed({ type: Type.Literal('workflow'), name: Name });
export type WorkflowTarget = Static<typeof WorkflowTarget>;

export const AgentTarget = Closed({ type: Type.Literal('agent'), name: Name });
export type AgentTarget = Static<typeof AgentTarget>;

/** What an agent's tool has unless it states parameters of its own. */
export const AGENT_TOOL_PARAMETERS: JsonObject = {
  type: 'object',
  properties: {
    task: {
      type: 'string',
      minLength: 1,
      description: 'What the agent is to do, with all that it must know. It cannot see this conversation',
    },
  },
  required: ['task'],
};

const { url, method, api_key, basic_auth, headers, callback } = WebhookTarget.properties;

export const N8nTarget = Closed({
  type: Type.Literal('n8n'),
  url,
  method,
  api_key,
  basic_auth,
  headers,
  callback,
});
export type N8nTarget = Static<typeof N8nTarget>;

export const MakeTarget = Closed({ type: Type.Literal('make'), url, api_key, headers, callback });
export type MakeTarget = Static<typeof MakeTarget>;

const DIFY_CLOUD = 'https://api.dify.ai/v1';

export const DifyTarget = Closed({
  type: Type.Literal('dify'),
  url: Type.Optional(Type.String({ minLength: 1, maxLength: 8192, default: DIFY_CLOUD })),
  api_key: Credential,
  user: Type.Optional(
    Type.String({ minLength: 1, maxLength: 255, description: 'Whom Dify logs the run under' }),
  ),
  headers,
  callback,
});
export type DifyTarget = Static<typeof DifyTarget>;

/** Dify shows both the base URL and that of a run, so either may have been pasted. */
export function difyUrl({ url = DIFY_CLOUD }: DifyTarget, path: string): string {
  return url.trim().replace(/(\/workflows\/run)?\/?$/, '') + path;
}

export const Target = Tagged([
  WebhookTarget,
  BuiltinTarget,
  WorkerTarget,
  WorkflowTarget,
  McpTarget,
  N8nTarget,
  DifyTarget,
  MakeTarget,
  AgentTarget,
]);
export type Target = Static<typeof Target>;

export interface NestedWork {
  kind: 'workflow' | 'agent' | 'model';
  name: string;
}

/** The definition that does a call's work in a conversation of its own, where the call is not sent anywhere. */
export function nestedWorkOf(target: Target | undefined): NestedWork | undefined {
  if (target?.type === 'workflow' || target?.type === 'agent')
    return { kind: target.type, name: target.name };
  const model = target?.type === 'builtin' && target.name === 'write_code' && target.config?.model;
  return typeof model === 'string' ? { kind: 'model', name: model } : undefined;
}

export function callbackOf(target: Target | undefined): Callback | undefined {
  return target && 'callback' in target ? target.callback : undefined;
}
