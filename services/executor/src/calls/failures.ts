import { type Failure, hasCode } from '#contracts';
import { MissingVariable } from '#placeholders';
import type { Log } from '#telemetry';

/** The call fails with this code, and is neither sent nor counted. */
export class UnsendableCall extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Arguments that fit the schema, but that the target cannot take. */
export class InvalidArguments extends UnsendableCall {
  constructor(
    message: string,
    readonly problems: { field: string }[],
  ) {
    super('invalid_arguments', message);
  }
}

export function problemsIn(error: unknown): InvalidArguments['problems'] | undefined {
  return error instanceof InvalidArguments ? error.problems : undefined;
}

/** What a call is told of an error. An unexpected one is logged, and shown only as `internal`. */
export function failureOf(error: unknown, callId: string, log: Log): Failure {
  if (error instanceof UnsendableCall || hasCode(error, 'too_large')) {
    return { code: error.code, message: error.message };
  }
  if (error instanceof MissingVariable) {
    return { code: 'missing_variable', message: `The tool needs {${error.path}}, which is not set.` };
  }
  // The message is left out: it could quote a request, and so a secret.
  const { name, stack = '', code } = error as NodeJS.ErrnoException;
  const frames = stack.split('\n').filter((line) => line.startsWith('    at '));
  log.error({ call_id: callId, error: name, code, frames }, 'A call met an unexpected error');
  return { code: 'internal', message: 'Toolbus met a fault of its own, which is in its log.' };
}
