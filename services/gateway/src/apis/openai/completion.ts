import {
  type Call,
  ERROR_STATUS,
  hasTurnEnded,
  pendingApprovalsOf,
  pendingConnectionsOf,
  type ToolbusError,
  type Turn,
  type VisibleAgent,
} from '#contracts';
import { stringifyJson } from '#json';
import { accountsOf, connectUrlsOf } from '../awaited-connections';

export function contentOf({ status, output, calls, workflow }: Turn): string {
  const until = workflow?.wait_until;
  const note =
    status === 'waiting'
      ? waitingTextOf(calls)
      : until && `This waits until ${until}, and will then go on by itself. Do not ask again.`;
  return note ? [output, note].filter(Boolean).join('\n\n') : output;
}

/** The reply of a workflow that awaits a person. A workflow has no model that could write one. */
function waitingTextOf(calls: Call[]): string {
  const unconnected = calls.flatMap(pendingConnectionsOf);
  return unconnected.length === 0 || calls.flatMap(pendingApprovalsOf).length > 0
    ? 'This awaits approval, and will go on by itself once a person gives it. Do not ask again.'
    : `This waits for the user to connect ${accountsOf(unconnected)}, and will go on by itself once they have. Do not ask again.`;
}

export function completionOf(turn: Turn, model: string): object {
  const tool_calls = toolCallsOf(turn);
  const text = contentOf(turn);
  const message = {
    role: 'assistant',
    content: text === '' && tool_calls ? null : text,
    refusal: refusalOf(turn) ?? null,
    tool_calls,
  };
  return {
    ...headOf(turn, model, 'chat.completion'),
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReasonOf(turn) }],
    usage: usageOf(turn),
    toolbus: detailsOf(turn),
  };
}

/** The model's own words are in the content too, for clients that read only that. */
export function refusalOf({ stop_reason, output }: Turn): string | undefined {
  return stop_reason === 'refusal' ? output || 'The model refused to answer.' : undefined;
}

export function headOf({ id, created_at }: Turn, model: string, object: string): object {
  return { id: `chatcmpl-${id}`, object, created: secondsOf(created_at), model };
}

export function toolCallsOf({ tool_calls }: Turn): object[] | undefined {
  return tool_calls?.map(({ id, name, arguments: args }) => ({
    id,
    type: 'function',
    function: { name, arguments: stringifyJson(args) },
  }));
}

export function finishReasonOf({ tool_calls, stop_reason }: Turn): string {
  if (tool_calls) return 'tool_calls';
  if (stop_reason === 'refusal') return 'content_filter';
  return stop_reason === 'max_steps' || stop_reason === 'length' ? 'length' : 'stop';
}

export function usageOf({ usage }: Turn): object {
  const { input_tokens, output_tokens, cache_read_tokens: cached_tokens } = usage;
  return {
    prompt_tokens: input_tokens,
    completion_tokens: output_tokens,
    total_tokens: input_tokens + output_tokens,
    prompt_tokens_details: cached_tokens && { cached_tokens },
  };
}

/**
 * No whole calls, since they hold what is hidden from models. This goes beside `choices`, because clients put a
 * choice's message into the history that their next model reads.
 */
export function detailsOf({ id, conversation_id, trace_id, stop_reason, model, calls }: Turn): object {
  const awaiting_approval = calls.flatMap((call) => pendingApprovalsOf(call).map((pending) => pending.id));
  const unconnected = calls.flatMap(pendingConnectionsOf);
  return {
    turn_id: id,
    conversation_id,
    trace_id,
    stop_reason,
    model,
    awaiting_approval,
    awaiting_connection: unconnected.map((pending) => pending.id),
    connect_urls: connectUrlsOf(unconnected),
  };
}

export function modelOf({ name, created_at }: VisibleAgent): object {
  return { id: name, object: 'model', created: secondsOf(created_at), owned_by: 'toolbus' };
}

function secondsOf(timestamp: string): number {
  return Math.floor(Date.parse(timestamp) / 1000);
}

export interface OpenAiError {
  error: { message: string; type: string; param: string | null; code: string; toolbus?: object };
}

const TYPES = new Map([
  [401, 'authentication_error'],
  [402, 'insufficient_quota'],
  [403, 'permission_error'],
  [429, 'rate_limit_error'],
]);

export function errorOf({ code, message, extras }: ToolbusError): OpenAiError {
  return {
    error: { message, type: typeOf(ERROR_STATUS[code]), param: extras.errors?.[0]?.field ?? null, code },
  };
}

/** Clients repeat a request after a 409 or a 5xx, whatever `X-Should-Retry` says, and not after this. */
const FAILED_DEPENDENCY = 424;
const MAX_NAMED_EFFECTS = 10;

/** Nothing for a turn that has completed, or awaits a person or a time. `hasKey`: a repeat would join this turn. */
export function failureOf(turn: Turn, hasKey = false): { status: number; body: OpenAiError } | undefined {
  if (turn.status === 'completed' || turn.status === 'waiting' || turn.workflow?.wait_until) return undefined;
  const cause = causeOf(turn);
  const { id: turn_id, conversation_id, effects } = turn;
  const mustNotRepeat = effects !== undefined || (!hasTurnEnded(turn.status) && !hasKey);
  const status = mustNotRepeat ? FAILED_DEPENDENCY : cause.status;
  const message = effects ? `${cause.message} ${warningOf(effects)}` : cause.message;
  const error = { message, type: typeOf(status), param: null, code: cause.code };
  return {
    status,
    body: { error: mustNotRepeat ? { ...error, toolbus: { turn_id, conversation_id, effects } } : error },
  };
}

/** LangChain's JavaScript client repeats a request after any status that is not on its list, which lacks 424. */
export function statusFor(userAgent: string | undefined, status: number): number {
  return status === FAILED_DEPENDENCY && userAgent?.startsWith('langchainjs') ? 400 : status;
}

/** For a stream that breaks off while its turn goes on. The AI SDK repeats the request after a `server_error`. */
export function streamErrorOf(cause: ToolbusError): OpenAiError {
  return { error: { ...errorOf(cause).error, type: typeOf(FAILED_DEPENDENCY) } };
}

function warningOf(effects: NonNullable<Turn['effects']>): string {
  const named = effects.slice(0, MAX_NAMED_EFFECTS).map(({ tool, call_id }) => `${tool} (${call_id})`);
  const others = effects.length > named.length ? ` and ${effects.length - named.length} more` : '';
  return `Do not repeat the request: these calls have taken effect, or still may: ${named.join(', ')}${others}.`;
}

const STATUS_BY_CAUSE = new Map([
  ['budget_exceeded', 402],
  ['context_overflow', 400],
]);

function causeOf({ id, status, error }: Turn): { status: number; code: string; message: string } {
  if (status === 'cancelled') return { status: 409, code: 'cancelled', message: 'The turn was cancelled.' };
  if (error) return { status: STATUS_BY_CAUSE.get(error.code) ?? 502, ...error };
  const message = `The turn goes on, but this gateway can wait no longer. GET /v1/turns/${id} reads it.`;
  return { status: 503, code: 'unavailable', message };
}

function typeOf(status: number): string {
  return TYPES.get(status) ?? (status < 500 ? 'invalid_request_error' : 'server_error');
}
