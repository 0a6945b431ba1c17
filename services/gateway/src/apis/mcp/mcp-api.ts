import { ProtocolErrorCode } from '@modelcontextprotocol/server';
import { Injectable } from '@nestjs/common';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { Config } from '#config';
import { invalidField, ListVisibleTools, type Operation, ToolbusError } from '#contracts';
import { isJsonObject, type Json, type JsonObject, parseStoredJson, stringifyJson } from '#json';
import { Lifecycle } from '#runtime';
import { Log, Tracing, withTraceparent } from '#telemetry';
import { MemoryBudgets, SMALL_MESSAGE_BYTES } from '../../memory/memory-budgets';
import { type ApiRequest, publicErrorOf, type RawInput, type Reply } from '../../requests/api-request';
import { RequestPipeline } from '../../requests/request-pipeline';
import { personIn, USER_HEADER } from '../../requests/user-and-actor';
import type { Api } from '../api';
import { refusalOfRouteError, refusing } from '../http/problem';
import { bodyOf, headerOf, readJson, textHeaderOf } from '../http/read-request';
import { inServerSpan, requestHeadOf, sendJson } from '../http/serving';
import { RpcError } from './mcp-errors';
import { type McpReply, serveMessage } from './mcp-server';

const ROUTE = { id: 'mcp', method: 'POST', path: '/mcp' } as const;
const TRACEPARENT = /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/;

/** A tenant's tools over MCP. There are no sessions, so any replica serves any message. */
@Injectable()
export class McpApi implements Api {
  constructor(
    private readonly budgets: MemoryBudgets,
    private readonly config: Config,
    private readonly pipeline: RequestPipeline,
    private readonly lifecycle: Lifecycle,
    private readonly log: Log,
    private readonly tracing: Tracing,
  ) {}

  addRoutes(server: FastifyInstance): void {
    const serveOrRefuse = (request: FastifyRequest, reply: FastifyReply): Promise<void> =>
      this.serve(request, reply).catch((error: unknown) => refuse(reply, this.rpcErrorOf(error)));
    server.route({
      method: ROUTE.method,
      url: ROUTE.path,
      errorHandler: (error, _request, reply) =>
        refuse(reply, new RpcError(refusalOfRouteError(error, reply, this.log))),
      handler: (request, reply) =>
        this.lifecycle.track(inServerSpan(this.tracing, ROUTE, reply, () => serveOrRefuse(request, reply))),
    });
    const onlyPost = new RpcError(
      new ToolbusError('invalid_request', 'Use POST: this server keeps no sessions or streams.'),
    );
    server.route({
      method: ['GET', 'DELETE'],
      url: ROUTE.path,
      handler: (_request, reply) => sendJson(reply.code(405).header('allow', 'POST'), onlyPost.responseTo()),
    });
  }

  private async serve(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    assertOriginAllowed(request, this.config.mcpOrigins);
    const head = requestHeadOf(request, reply);
    const holder = await this.pipeline.checkKey(ListVisibleTools, head);
    const parsing = await this.budgets.reserveParsing(holder, bodyOf(request));
    try {
      const parsed = await readMessage(request);
      const onInputUsed = parsed.isSmallWithoutArguments ? parsing?.release : undefined;
      await this.answer(parsed, { ...head, onInputUsed }, reply);
    } finally {
      parsing?.release();
    }
  }

  private async answer(
    { message, takeArguments }: ParsedMessage,
    head: Omit<ApiRequest, 'readInput'>,
    reply: FastifyReply,
  ): Promise<void> {
    const { request } = reply;
    const perform = async <T>(
      operation: Operation,
      readInput: () => RawInput,
      idempotencyKey = head.idempotencyKey,
    ): Promise<T> => {
      try {
        const apiRequest = { ...head, idempotencyKey, readInput };
        return ((await this.pipeline.perform(operation, apiRequest)) as Reply<T>).body;
      } catch (error) {
        const refused = this.rpcErrorOf(error);
        if (refused.needsHttpStatus) refusing(reply, refused.refusal);
        throw refused;
      }
    };
    const user = personIn(USER_HEADER, textHeaderOf(request, USER_HEADER));
    const given = {
      perform,
      takeArguments,
      variables: await readVariables(request),
      user,
      agent: agentOf(request),
    };
    const serve = (): Promise<McpReply> => serveMessage(webRequestOf(request), message, given);
    const traceparent = headerOf(request, 'traceparent') ? undefined : traceparentIn(message);
    const { status, type, body } = await (traceparent ? withTraceparent(traceparent, serve) : serve());

    // A refusal may have set its own status.
    if (status !== 200) reply.code(status);
    if (typeof body === 'object') sendJson(reply, body);
    else (type ? reply.type(type) : reply).send(body);
  }

  private rpcErrorOf(error: unknown): RpcError {
    return error instanceof RpcError ? error : new RpcError(publicErrorOf(error, this.log));
  }
}

function refuse(reply: FastifyReply, error: RpcError): void {
  sendJson(refusing(reply, error.refusal), error.responseTo());
}

/** Even the server's own origin must be listed: after DNS rebinding, an attacker's page has it too. */
function assertOriginAllowed(request: FastifyRequest, allowed: string[]): void {
  const origin = headerOf(request, 'origin');
  if (origin === undefined || allowed.includes(origin)) return;
  throw new ToolbusError(
    'forbidden',
    `Web pages at ${origin} may not use /mcp. Add the origin to TOOLBUS_MCP_ORIGINS.`,
  );
}

interface ParsedMessage {
  /** With empty `arguments`, because the SDK keeps it until the call has ended. */
  message: JsonObject;
  takeArguments(): Json | undefined;
  isSmallWithoutArguments: boolean;
}

function splitArguments(message: JsonObject): Omit<ParsedMessage, 'takeArguments'> & { given?: Json } {
  const params = isJsonObject(message.params) ? message.params : {};
  const given = params.arguments;
  // Arguments of another type stay, for the SDK to refuse.
  const rest = stringifyJson(
    isJsonObject(given) ? { ...message, params: { ...params, arguments: {} } } : message,
  );
  return {
    message: parseStoredJson(rest),
    given,
    isSmallWithoutArguments: rest.length <= SMALL_MESSAGE_BYTES,
  };
}

async function readMessage(request: FastifyRequest): Promise<ParsedMessage> {
  let message: Json;
  try {
    message = (await readJson(bodyOf(request)?.take())) ?? null;
  } catch (error) {
    throw error instanceof ToolbusError ? new RpcError(error, ProtocolErrorCode.ParseError) : error;
  }
  if (isJsonObject(message)) {
    const split = splitArguments(message);
    const takeArguments = (): Json | undefined => {
      const { given } = split;
      split.given = undefined;
      return given;
    };
    return { message: split.message, isSmallWithoutArguments: split.isSmallWithoutArguments, takeArguments };
  }
  const refusal = new ToolbusError(
    'invalid_request',
    'The body must be one JSON-RPC message, and not a batch.',
  );
  throw new RpcError(refusal, ProtocolErrorCode.InvalidRequest);
}

async function readVariables(request: FastifyRequest): Promise<JsonObject | undefined> {
  const header = headerOf(request, 'toolbus-variables');
  try {
    // Node reads a header's bytes as Latin-1.
    const variables = await readJson(Buffer.from(header ?? '', 'latin1'));
    if (variables === undefined || isJsonObject(variables)) return variables;
  } catch (error) {
    if (!(error instanceof ToolbusError)) throw error;
  }
  throw invalidField('Toolbus-Variables', 'must be a JSON object, in UTF-8 or with \\u escapes.');
}

/** A near miss is refused, since it would offer every tool without the agent's guards. */
function agentOf({ query }: FastifyRequest): string | undefined {
  const { agent, ...others } = query as Record<string, string | string[] | undefined>;
  const misspelt = Object.keys(others).find((name) => /agent/i.test(name));
  if (misspelt !== undefined) throw invalidField(misspelt, 'is not known; write ?agent=NAME');
  if (Array.isArray(agent) || agent === '') throw invalidField('agent', 'must be the name of one agent');
  return agent;
}

function traceparentIn({ params }: JsonObject): string | undefined {
  const traceparent =
    isJsonObject(params) && isJsonObject(params._meta) ? params._meta.traceparent : undefined;
  return typeof traceparent === 'string' && TRACEPARENT.test(traceparent) ? traceparent : undefined;
}

/** The SDK checks these headers, and takes the body already parsed. */
function webRequestOf(request: FastifyRequest): Request {
  const headers = new Headers();
  for (const name of ['accept', 'content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name']) {
    const value = headerOf(request, name);
    if (value !== undefined) headers.set(name, value);
  }
  return new Request('http://localhost/mcp', { method: 'POST', headers });
}
