import type { Json } from '#json';
import { argumentsIn, objectIn } from '../json-fields';
import { ModelError, unusableModel } from '../model-error';
import { overflowIn } from './context-overflow';
import { type ErrorReport, reportIn } from './error-report';
import { type ReplyHeaders, retryDelayMs } from './retry-delay';

/** How providers mark one kind of error: by a label, or else only by their wording. */
interface Signs {
  labels: string[];
  wording: RegExp;
}

const REJECTED_CALL: Signs = {
  labels: ['tool_use_failed', 'json_validate_failed', 'output_parse_failed'],
  wording:
    /tool call validation failed|failed to call a function|error parsing tool call|failed to parse (tool call|input at pos)|model produced (invalid sequence|output that does not match)/i,
};

const CONTENT_FILTER: Signs = {
  labels: [
    'content_filter',
    'content_policy_violation',
    'responsibleaipolicyviolation',
    'bio_policy',
    'cyber_policy',
    'data_inspection_failed',
    'refusal',
  ],
  wording:
    /content (filtering|management) policy|ContentPolicyViolation|content exists risk|flagged as potentially violating/i,
};

const UNUSABLE: Signs = {
  labels: [
    'insufficient_quota',
    'exceeded_current_quota_error',
    'billing_error',
    'billing_hard_limit_reached',
    'budget_exceeded',
    'authentication_error',
    'permission_error',
    'authentication',
    'permission_denied',
    'payment_required',
    'invalid_api_key',
    'api_key_invalid',
    'not_found_error',
    'model_not_found',
    'model_decommissioned',
    'invalid_model',
  ],
  wording:
    /credit balance is too low|specified .{0,20}usage limits|insufficient balance|(incorrect|pass a valid) API key|API key (not valid|expired)|not a valid model|invalid model name|model not exist/i,
};

const TRANSIENT: Signs = {
  labels: [
    'overloaded_error',
    'server_is_overloaded',
    'provider_overloaded',
    'provider_unavailable',
    'api_error',
    'server',
    'server_error',
    'internal_error',
    'internal_server_error',
    'internalservererror',
    'service_unavailable',
    'service_unavailable_error',
    'unavailable',
    'unavailable_error',
    'timeout',
    'timeout_error',
    'rate_limit_error',
    'rate_limit_exceeded',
    'too_many_requests',
    'resource_exhausted',
    'slow_down',
  ],
  wording:
    /overloaded|(service|temporarily).?unavailable|internal.?server.?(error|exception)|throttlingException/i,
};

const UNUSABLE_STATUSES = new Set([401, 402, 403, 404, 410]);
/** 498 is Groq's "no capacity". */
const TRANSIENT_STATUSES = new Set([408, 429, 498]);

function shows({ labels, wording }: ErrorReport, signs: Signs): boolean {
  return labels.some((label) => signs.labels.includes(label)) || signs.wording.test(wording);
}

function isTransient(report: ErrorReport): boolean {
  const { status } = report;
  return status === undefined ? shows(report, TRANSIENT) : status >= 500 || TRANSIENT_STATUSES.has(status);
}

/** The message is for the model, so it leaves out the provider's advice to the programmer. */
function rejectedCall({ message, fields }: ErrorReport): ModelError {
  const reason = message.replace(
    / ?(Please adjust your prompt|See 'failed_generation' for more details)\./g,
    '',
  );
  const written = argumentsIn(fields.failed_generation).trim();
  return new ModelError('call_rejected', written ? `${reason}\nYou wrote: ${written}` : reason);
}

function classified(report: ErrorReport, heading: string, headers: ReplyHeaders = {}): ModelError {
  if (shows(report, REJECTED_CALL)) return rejectedCall(report);
  const message = `${heading}: ${report.message || 'no reason given'}`;
  const overflow = overflowIn(report);
  if (overflow) return new ModelError('context_overflow', message, { overflow });
  // OpenRouter's moderation answers 403, and names the input that it flagged.
  if (shows(report, CONTENT_FILTER) || objectIn(report.fields.metadata).flagged_input !== undefined) {
    return new ModelError('content_filter', message);
  }
  const { status = 0 } = report;
  // OpenAI reports an empty account as 429, and waiting does not refill it. Under 5xx a gateway may yet find another route.
  if (UNUSABLE_STATUSES.has(status) || (status < 500 && shows(report, UNUSABLE)))
    return unusableModel(message);
  return isTransient(report)
    ? new ModelError('model_unavailable', message, { retryAfterMs: retryDelayMs(report, headers) })
    : new ModelError('model_error', message);
}

export function errorFromStatus(status: number, body: Json, headers: ReplyHeaders): ModelError {
  return classified({ ...reportIn(body), status }, `The model answered ${status}`, headers);
}

/** For an error that arrives under status 200. */
export function errorFromReply(body: Json): ModelError {
  return classified(reportIn(body), 'The model failed');
}
