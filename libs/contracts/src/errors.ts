/** The HTTP status of each stable error code. Other APIs map the code, not the status. */
export const ERROR_STATUS = {
  invalid_request: 400,
  unauthenticated: 401,
  budget_exceeded: 402,
  forbidden: 403,
  plan_limit: 403,
  not_found: 404,
  conflict: 409,
  version_conflict: 412,
  too_large: 413,
  invalid_arguments: 422,
  idempotency_mismatch: 422,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof ERROR_STATUS;

export interface ErrorExtras {
  /** Each faulty field, as a path such as `target.url`, with what is wrong with it, and the call at fault if there is one. */
  errors?: { field: string; message: string; call_id?: string }[];
  retry_after_ms?: number;
}

/** A refusal that a client can act on. It crosses the bus unchanged; its message says what to change. */
export class ToolbusError extends Error {
  constructor(
    readonly code: ErrorCode,
    detail: string,
    readonly extras: ErrorExtras = {},
  ) {
    super(detail);
    this.name = 'ToolbusError';
  }
}

export function hasCode<C extends ErrorCode>(error: unknown, code: C): error is ToolbusError & { code: C } {
  return error instanceof ToolbusError && error.code === code;
}

/** Toolbus's own database, broker or another of its services is away. The same work may succeed later. */
export function isOutage(error: unknown): error is ToolbusError & { code: 'unavailable' } {
  return hasCode(error, 'unavailable');
}

export function invalidField(field: string, message: string): ToolbusError {
  return new ToolbusError('invalid_request', `${field} ${message}`, { errors: [{ field, message }] });
}

export function notFound(kind: string, name: string): ToolbusError {
  return new ToolbusError('not_found', `There is no ${kind} "${name}".`);
}

export function idempotencyMismatch(): ToolbusError {
  return new ToolbusError(
    'idempotency_mismatch',
    'This Idempotency-Key was used with another request. Send the same request again, or use a new key.',
  );
}
