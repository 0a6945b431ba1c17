import type { ErrorCode as ServerCode, ErrorExtras, Turn } from '#contracts';

export type ErrorCode = ServerCode | 'no_connection' | 'bad_reply';

/** A request that did not succeed. The message says what to change. */
export class ToolbusError extends Error {
  override name = 'ToolbusError';
  readonly status?: number;
  /** Each faulty field. */
  readonly errors: NonNullable<ErrorExtras['errors']>;
  readonly retryAfterMs?: number;

  constructor(
    readonly code: ErrorCode,
    detail: string,
    { status, errors = [], retry_after_ms, cause }: ErrorExtras & { status?: number; cause?: unknown } = {},
  ) {
    super(detail, cause === undefined ? undefined : { cause });
    this.status = status;
    this.errors = errors;
    this.retryAfterMs = retry_after_ms;
  }

  /** The same request may succeed later. */
  get isTemporary(): boolean {
    return this.code === 'unavailable' || this.code === 'rate_limited' || this.code === 'no_connection';
  }
}

/** No whole answer came, so the request may or may not have been accepted. */
export class ConnectionError extends ToolbusError {
  override name = 'ConnectionError';

  constructor(origin: string, cause: Error & { code?: string }) {
    super('no_connection', `No answer from Toolbus at ${origin}: ${cause.message || cause.code}`, { cause });
  }
}

/** A turn that failed, was cancelled, or ended without the data that was asked for. */
export class TurnError extends Error {
  override name = 'TurnError';
  readonly code: string;

  constructor(readonly turn: Turn) {
    const reason = turn.status === 'completed' ? turn.stop_reason : null;
    const ending = reason ? `ended with "${reason}" and has no data` : `was ${turn.status}`;
    super(turn.error?.message ?? `The turn ${ending}.`);
    this.code = turn.error?.code ?? (reason ? 'no_data' : turn.status);
  }
}
