import { abandonCallback } from '../callbacks/callback-wait';
import { isNested } from '../nested/nested-call';
import { stopWaiting } from '../repeats/repeat';
import { policyOf } from '../targets/targets';
import type { StoredCall } from './stored-call';
import { cancel } from './transitions';

export function cancelCall(call: StoredCall): StoredCall | undefined {
  if (call.spec.repeatOf) return stopWaiting(call);
  const cancelled = cancel(call, call.progress.attempts.length > 0 ? policyOf(call) : undefined);
  // It is made due, so that the sweeper passes the cancellation on to the run.
  return cancelled?.status === 'running' && isNested(call) ? { ...cancelled, dueInMs: 0 } : cancelled;
}

/** Also ends the wait for a callback. Cancelling a turn does not, so that the call gets its true outcome. */
export function abandonCall(call: StoredCall): StoredCall | undefined {
  const cancelled = cancelCall(call);
  return abandonCallback(cancelled ?? call) ?? cancelled;
}
