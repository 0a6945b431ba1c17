export { Deadline, Egress, type EgressOutcome, type EgressRequest } from './egress';
export { EgressError, type FailureReason } from './egress-error';
export type { GuardedFetch, Progress } from './guarded-fetch';
export { retryAfterMs } from './retry-after';
export { signatureHeaders } from './signature';
export type { GuardedResponse } from './guarded-response';
