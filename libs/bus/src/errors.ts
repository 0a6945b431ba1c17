import { NatsError } from 'nats';
import { ToolbusError } from '#contracts';

export function unavailable(detail: string): ToolbusError {
  return new ToolbusError('unavailable', `${detail} Try again shortly.`);
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Reports a failure of the broker as an outage. */
export async function withOutageErrors<T>(work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ToolbusError) throw error;
    throw unavailable(`The message broker failed (${errorMessage(error)}).`);
  }
}

export const NOT_FOUND = { consumer: 10014, message: 10037, stream: 10059 } as const;

export async function unlessMissing<T>(
  kind: keyof typeof NOT_FOUND,
  lookup: Promise<T>,
): Promise<T | undefined> {
  try {
    return await lookup;
  } catch (error) {
    if (error instanceof NatsError && error.api_error?.err_code === NOT_FOUND[kind]) return undefined;
    throw error;
  }
}
