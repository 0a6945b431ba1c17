export { decodeText } from './charset';
export { Deadline, Egress, type EgressOutcome, type EgressRequest } from './egress';
export { EgressError, type FailureReason } from './egress-error';
export type { StreamedReply } from './exchange';
export type { Progress } from './guarded-fetch';
export type { StreamedBody } from './request';
export { retryAfterMs } from './retry-after';
export { type BodySigner, signatureHeaders, webhookSigner } from './signature';
export { readText, type ReplyBody } from './reply-body';
