import { ResponseBodyError } from 'openid-client';

/** A request to a service has failed. The message holds no credential, so a user or a model may see it. */
export class OAuthError extends Error {
  override readonly name = 'OAuthError';

  constructor(
    message: string,
    /** The service's own, such as `invalid_grant`. */
    readonly code?: string,
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}

/** Anything longer, and any description, could echo a credential. */
export function errorCodeIn(value: unknown): string | undefined {
  return typeof value === 'string' && /^[a-z_.-]{1,48}$/i.test(value) ? value : undefined;
}

/** Runs a request of openid-client, which wraps what its `fetch` throws and keeps whole replies in its errors. */
export async function withOAuthErrors<T>(what: string, request: () => Promise<T>): Promise<T> {
  try {
    return await request();
  } catch (error) {
    const own = [error, (error as Error).cause].find((each) => each instanceof OAuthError);
    if (own) throw own;
    const code = error instanceof ResponseBodyError ? errorCodeIn(error.error) : undefined;
    throw new OAuthError(`${what} failed: ${code ?? (error as Error).message}`, code);
  }
}
