import { CALLBACK_ARGUMENT, type Target, type WebhookTarget } from '#contracts';
import { type JsonObject, mergeObjects } from '#json';
import { type AttemptResult, CLOSED_ELSEWHERE, type FailedAttempt } from '../../calls/attempt-result';
import type { CallContext, TargetSender } from '../target';
import { webhook } from '../webhook/webhook';

/** The proxy in front of a hosted platform gave up, while the flow ran on. */
const PROXY_TIMEOUT = 524;

export type Success = Extract<AttemptResult, { kind: 'succeeded' }>;

/** A workflow platform is a webhook with its own way to ask and to answer. */
interface Platform<T> {
  webhookOf(target: T): WebhookTarget;
  /** What is sent for the arguments. Default: they themselves. Wrapped, a file is only its id. */
  wrap?(input: JsonObject, target: T, call: CallContext): JsonObject;
  /** Says what a 2xx means. */
  readSuccess(reply: Success): AttemptResult;
  /** What to check, by HTTP status. */
  hints: Record<number, string>;
  /** The platform turned the request away for now, under a status that does not say so. */
  isBusy?(failure: FailedAttempt): boolean;
}

export function platformSender<T extends Target>(platform: Platform<T>): TargetSender<T> {
  return {
    prepare(target, call) {
      const { callbackUrl } = call;
      const given = callbackUrl ? mergeObjects(call.input, { [CALLBACK_ARGUMENT]: callbackUrl }) : call.input;
      const input = platform.wrap?.(given, target, call) ?? given;
      const files = platform.wrap ? undefined : call.files;
      const prepared = webhook.prepare(platform.webhookOf(target), { ...call, input, files });
      return {
        ...prepared,
        async send(attempt) {
          const result = await prepared.send(attempt);
          if (result === CLOSED_ELSEWHERE) return result;
          return result.kind === 'succeeded' ? platform.readSuccess(result) : explained(result, platform);
        },
      };
    },
  };
}

function explained<T>(failure: FailedAttempt, platform: Platform<T>): FailedAttempt {
  const { httpStatus = 0, error } = failure;
  if (httpStatus === PROXY_TIMEOUT) return { ...failure, kind: 'unknown' };
  if (failure.kind === 'refused' && platform.isBusy?.(failure)) return { ...failure, kind: 'not_accepted' };
  const hint = platform.hints[httpStatus];
  return hint ? { ...failure, error: { ...error, message: `${error.message} ${hint}` } } : failure;
}

/** Stands in for a reply that holds no result, so that a model does not take it for one. */
export function acknowledged(reply: Success, hint: string): Success {
  const message =
    'The request was accepted, but no result came back. What the flow did with it is not known.';
  return { ...reply, output: { acknowledged: true, message, hint } };
}
