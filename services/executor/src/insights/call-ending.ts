import type { Ending } from '#insights';
import { priceOf } from '../calls/outbox-entries';
import type { StoredCall } from '../calls/stored-call';

/** Gives nothing unless this write ends the call. */
export function endingOf(before: StoredCall | undefined, call: StoredCall): Ending | undefined {
  const { status, spec, progress, createdAt, finishedAt } = call;
  if (!finishedAt || before?.finishedAt) return undefined;
  const { context, attempts, counted, waitedMs = 0 } = progress;
  return {
    kind: 'calls',
    createdAt: createdAt.getTime(),
    isTest: context.test && true,
    // A name that matches no tool is the model's own text.
    tool: spec.tool?.name,
    agent: spec.agent,
    model: spec.model,
    status,
    errorCode: progress.error?.code,
    latencyMs: attempts.length > 0 ? finishedAt.getTime() - createdAt.getTime() - waitedMs : undefined,
    costMicros: counted && !spec.tool?.speaker && !context.test ? priceOf(call) : undefined,
    refusedParameters: progress.refusedParameters,
  };
}
