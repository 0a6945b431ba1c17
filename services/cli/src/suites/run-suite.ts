import { randomUUID } from 'node:crypto';
import { CancelSuiteRun, CreateSuiteRun, type SuiteRun } from '#contracts';
import type { Api } from '../client/api';
import { CommandError } from '../client/command-error';

const CANCEL_PATIENCE_MS = 10_000;

/** Gives the run once it has ended. When `stop` aborts, the run is cancelled. */
export async function runSuite(
  api: Api,
  body: object,
  stop: AbortSignal,
  onProgress: (run: SuiteRun) => void,
): Promise<SuiteRun> {
  const creation = { body: { ...body, wait: false }, idempotencyKey: randomUUID() };
  let run: SuiteRun | undefined;
  try {
    run = await api.request<SuiteRun>(CreateSuiteRun, { ...creation, signal: stop, outlastsRestart: true });
    return await api.waitForSuiteRun(run.id, { signal: stop, onProgress });
  } catch (error) {
    if (!stop.aborted) throw run && error instanceof CommandError ? withAdvice(error, run) : error;
  }

  const signal = AbortSignal.timeout(CANCEL_PATIENCE_MS);
  try {
    // A request that was cut short may have been accepted. Repeating it gives that run's id.
    run ??= await api.request<SuiteRun>(CreateSuiteRun, { ...creation, signal });
    return await api.request<SuiteRun>(CancelSuiteRun, { params: { id: run.id }, signal });
  } catch (error) {
    const cause = signal.aborted ? new CommandError('unavailable', 'The server does not answer.') : error;
    throw run && cause instanceof CommandError ? withAdvice(cause, run) : cause;
  }
}

function withAdvice({ code, message }: CommandError, { id }: SuiteRun): CommandError {
  return new CommandError(code, `${message}\nThe run may go on. POST /v1/suite-runs/${id}/cancel stops it.`);
}
