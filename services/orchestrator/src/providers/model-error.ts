import type { ModelFailure } from './types';

type ModelErrorCode =
  | 'model_error'
  | 'model_unavailable'
  | 'model_incomplete'
  | 'context_overflow'
  | 'call_rejected'
  | 'egress_blocked'
  | 'too_large'
  | 'aborted'
  // This one never leaves the providers: it becomes a reply that was ended by a refusal.
  | 'content_filter';

/** Why an attempt gave no reply. Its message may still hold a credential. */
export class ModelError extends Error {
  constructor(
    readonly code: ModelErrorCode,
    message: string,
    readonly details: Pick<ModelFailure, 'retryAfterMs' | 'isUnusable' | 'overflow'> = {},
  ) {
    super(message);
  }

  get retryable(): boolean {
    return this.code === 'model_unavailable' || this.code === 'model_incomplete';
  }
}

/** For a fault in the model's definition or account, which another model does not share. */
export function unusableModel(message: string): ModelError {
  return new ModelError('model_error', message, { isUnusable: true });
}

export function unrecognisedReply(): ModelError {
  return unusableModel("The reply is not in this provider's format. Check the model's provider and base_url");
}
