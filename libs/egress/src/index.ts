export { Deadline, Egress, type EgressOutcome, type EgressRequest } from './egress';
export { EgressError, type FailureReason } from './egress-error';
export type { Progress } from './guarded-fetch';
export { retryAfterMs } from './retry-after';
export { signatureHeaders } from './signature';
export { readText, type ReplyBody } from './reply-body';
