import { STATUS_CODES } from 'node:http';
import { Controller, Get } from '@nestjs/common';
import { type TObject, Type } from '@sinclair/typebox';
import {
  connectCallbackPath,
  connectLinkPath,
  CreateCompletionTurn,
  CreateModelCall,
  CreateTurn,
  FollowChanges,
  FollowConversation,
  GetVisibleAgent,
  ListVisibleAgents,
  type Operation,
  OPERATIONS,
  TakeWorkerCalls,
} from '#contracts';
import { IDEMPOTENCY_KEY_CHARS } from '../../requests/request-identity';
import { ACTOR_HEADER, USER_HEADER } from '../../requests/user-and-actor';
import { callbackRoute } from '../callback/callback-api';
import { Problem, PROBLEM_TYPE } from '../http/problem';
import { twilioRoutes } from '../twilio/twilio-routes';
import { CHANGES_SOCKET_PATH, SOCKET_PATH } from '../websocket/socket-protocol';
import { SchemaComponents } from './schema-components';

const EVENT_STREAM = { 'text/event-stream': { schema: Type.String() } };
const BYTES = { '*/*': { schema: { type: 'string', format: 'binary' } } };
const STREAMS = new Set<Operation>([FollowChanges, FollowConversation, TakeWorkerCalls]);
const PROBLEM = { $ref: '#/components/responses/Problem' };
const IDEMPOTENCY_KEY = {
  name: 'Idempotency-Key',
  in: 'header',
  description: 'A repeat with the same key and body joins the first request',
  schema: Type.String({ minLength: 1, maxLength: IDEMPOTENCY_KEY_CHARS }),
};
const PRECONDITIONS = [
  { name: 'If-Match', description: 'Only if the definition still has this ETag' },
  { name: 'If-None-Match', description: 'With *, only if there is no such definition' },
].map((header) => ({ ...header, in: 'header', schema: Type.String() }));
const PERSON_FORM = "1 to 200 printable characters, as UTF-8, or percent-encoded after `UTF-8''`";
const ACTOR = {
  name: ACTOR_HEADER,
  in: 'header',
  description: `The person for whom the key acts, for the audit log: ${PERSON_FORM}`,
  schema: Type.String({ minLength: 1 }),
};
const USER = {
  ...ACTOR,
  name: USER_HEADER,
  description: `The end user whose calls these are: ${PERSON_FORM}`,
};
const ETAG = { ETag: { description: 'For If-Match', schema: Type.String() } };
const LAST_EVENT_ID = { name: 'Last-Event-ID', in: 'header', schema: Type.Integer({ minimum: 0 }) };

function openApiDocument(operations: readonly Operation[]): object {
  const schemas = new SchemaComponents();
  const paths: Record<string, object> = {
    '/healthz': openRoute('health.live', 'Says that the process lives'),
    '/readyz': openRoute('health.ready', 'Answers 200 only when Toolbus can do its work'),
    '/openapi.json': openRoute('openapi.get', 'This document'),
    [SOCKET_PATH]: socketRoute(FollowConversation, 'turns, cancellations and interruptions in, events out'),
    [CHANGES_SOCKET_PATH]: socketRoute(FollowChanges, "hints of what has changed in the tenant's data"),
    ...twilioRoutes(PROBLEM),
    ...callbackRoute(PROBLEM),
    ...connectRoutes(),
    [CreateCompletionTurn.path]: foreignRoute(CreateCompletionTurn, 'openai'),
    [ListVisibleAgents.path]: foreignRoute(ListVisibleAgents, 'openai'),
    [GetVisibleAgent.path]: foreignRoute(GetVisibleAgent, 'openai'),
    [CreateModelCall.path]: foreignRoute(CreateModelCall, 'mcp'),
  };
  for (const operation of operations) {
    const method = operation.method.toLowerCase();
    paths[operation.path] = { ...paths[operation.path], [method]: describe(operation, schemas) };
  }
  const problem = { description: 'A refusal', content: { [PROBLEM_TYPE]: { schema: schemas.use(Problem) } } };
  return {
    openapi: '3.1.0',
    info: { title: 'Toolbus', version: '1', description: 'Durable tool calls for language models' },
    servers: [{ url: '/' }],
    paths,
    components: {
      schemas: schemas.named,
      responses: { Problem: problem },
      securitySchemes: {
        key: bearer("A tenant's key. Each operation lists the scopes that admit to it"),
        operator: bearer("The operator's key"),
        browser: bearer('A token for one conversation. Its replies hold only text and progress'),
      },
    },
  };
}

function describe(operation: Operation, schemas: SchemaComponents): object {
  const { id, summary, body, statuses } = operation;
  const successes = statuses.map((status) => [
    status,
    {
      description: STATUS_CODES[status],
      headers: operation.hasEtag && ETAG,
      content: contentOf(operation, status, schemas),
    },
  ]);
  return {
    operationId: id,
    summary,
    tags: id.split('.', 1),
    security: securityOf(operation),
    parameters: [
      ...parametersOf(operation.params, 'path'),
      ...parametersOf(operation.query, 'query'),
      ...(operation.repeatable || operation.conditional ? [IDEMPOTENCY_KEY] : []),
      ...(operation.conditional ? PRECONDITIONS : []),
      ...(operation.method === 'GET' ? [] : [ACTOR]),
      ...(operation === FollowConversation ? [LAST_EVENT_ID] : []),
    ],
    requestBody: body && {
      required: Boolean(body.required),
      content: operation.binary === 'body' ? BYTES : { 'application/json': { schema: schemas.use(body) } },
    },
    responses: { ...Object.fromEntries(successes), default: PROBLEM },
  };
}

function contentOf(operation: Operation, status: number, schemas: SchemaComponents): object | undefined {
  if (STREAMS.has(operation)) return EVENT_STREAM;
  if (status === 204 || !operation.response) return undefined;
  if (operation.binary === 'response') return BYTES;
  if (operation.mediaType) return { [operation.mediaType]: { schema: { type: 'string' } } };
  return {
    'application/json': { schema: schemas.use(operation.response) },
    ...(operation === CreateTurn && status === 200 && EVENT_STREAM),
  };
}

function securityOf({ access, browser }: Operation): object[] {
  if (access === 'operator') return [{ operator: [] }];
  return [...access.map((scope) => ({ key: [scope] })), ...(browser ? [{ browser: [] }] : [])];
}

function parametersOf({ properties, required = [] }: TObject, place: 'path' | 'query'): object[] {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: place,
    required: (required as string[]).includes(name),
    schema,
  }));
}

function openRoute(operationId: string, summary: string): object {
  const ok = { description: 'OK', content: { 'application/json': { schema: { type: 'object' } } } };
  return {
    get: { operationId, summary, tags: ['service'], security: [], responses: { 200: ok, default: PROBLEM } },
  };
}

/** Its bodies and errors are another protocol's, and that protocol describes them. */
function foreignRoute(operation: Operation, api: string): object {
  const { id, method, summary, params } = operation;
  const content = { 'application/json': { schema: { type: 'object' } } };
  return {
    [method.toLowerCase()]: {
      operationId: id,
      summary,
      description: `See docs/${api}.md.`,
      tags: [api],
      security: securityOf(operation),
      parameters: [...parametersOf(params, 'path'), ...(operation === CreateModelCall ? [USER] : [])],
      requestBody: method === 'POST' ? { required: true, content } : undefined,
      responses: { 200: { description: 'OK', content }, default: { description: 'A refusal', content } },
    },
  };
}

/** Pages for an end user's browser. What is in their URLs admits to them, and no key does. */
function connectRoutes(): Record<string, object> {
  const page = (operationId: string, summary: string, ...names: string[]): object => ({
    operationId,
    summary,
    tags: ['connections'],
    security: [],
    parameters: names.map((name) => ({ name, in: 'path', required: true, schema: Type.String() })),
    responses: { default: { description: 'A page or a redirect', content: { 'text/html': {} } } },
  });
  return {
    [connectLinkPath('{token}')]: {
      get: page('connect.open', "A user's link: it leads to consent, or asks for their key", 'token'),
      post: page('connect.submit_key', 'Takes the key that a user has entered', 'token'),
    },
    [connectCallbackPath('{tenant_id}', '{connector}')]: {
      get: page('connect.callback', "A connector's redirect URI", 'tenant_id', 'connector'),
    },
  };
}

function socketRoute(follow: Operation, carries: string): object {
  const { id, params, query } = follow;
  const [resource] = id.split('.');
  return {
    get: {
      operationId: `${resource}.socket`,
      summary: `A WebSocket: ${carries}`,
      tags: [resource],
      security: securityOf(follow),
      parameters: [...parametersOf(params, 'path'), ...parametersOf(query, 'query')],
      responses: { 101: { description: STATUS_CODES[101] }, default: PROBLEM },
    },
  };
}

function bearer(description: string): object {
  return { type: 'http', scheme: 'bearer', description };
}

@Controller()
export class OpenApiController {
  private document?: object;

  @Get('openapi.json')
  describe(): object {
    return (this.document ??= openApiDocument(OPERATIONS));
  }
}
