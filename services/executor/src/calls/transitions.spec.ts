import fc from 'fast-check';
import { hasCallEnded, type TenantLimits } from '#contracts';
import type { AttemptResult, FailureKind } from './attempt-result';
import { outboxEntriesOf } from './outbox-entries';
import { mustNotSend, retryDelayMs, type RetryPolicy } from './retry-policy';
import type { StoredCall } from './stored-call';
import {
  awaitApproval,
  cancel,
  decide,
  expireApproval,
  finishAttempt,
  startAttempt,
  undoAttempt,
} from './transitions';

const error = { code: 'http_error', message: 'It failed.' };
const failures: FailureKind[] = ['not_accepted', 'refused', 'server_error', 'unknown'];
const limits: TenantLimits = { tool_calls_per_month: 10 };

const queued: StoredCall = {
  id: 'call',
  tenantId: 'tenant',
  status: 'queued',
  revision: 1,
  createdAt: new Date(0),
  spec: {
    toolName: 'book',
    tool: { name: 'book', version: 1, parameters: {} },
    arguments: {},
    scope: { variables: {}, system: {} },
    orderedAt: '',
    traceparent: '',
    idempotencyKey: 'call',
  },
  progress: { attempts: [], output: null, context: { limits } },
};

const policies = fc.record({
  idempotent: fc.boolean(),
  canLookUp: fc.boolean(),
  maxAttempts: fc.integer({ min: 1, max: 5 }),
  backoffMs: fc.integer({ min: 0, max: 1000 }),
});
const events = fc.array(
  fc.constantFrom(...failures, ...failures, 'succeeded', 'cancel', 'undo', 'approve', 'reject', 'expire'),
  { maxLength: 20, size: 'max' },
);

/** Plays events against a call, as the service would, and records what was sent and counted. */
function play(policy: RetryPolicy, needsApproval: boolean, script: string[]) {
  let call = needsApproval ? awaitApproval(queued, 60_000) : queued;
  const seen = { sent: [] as string[], sentAfterCancel: 0, entries: [] as unknown[], wasQueued: false };
  let cancelled = false;
  const write = (next: StoredCall | undefined) => {
    if (!next) return;
    expect(hasCallEnded(call.status)).toBe(false);
    seen.wasQueued ||= call.status === 'queued';
    seen.entries.push(...outboxEntriesOf(call, next).map(({ amounts }) => amounts));
    call = next;
  };
  // The tail brings any call to an end.
  for (const event of [...script, 'approve', ...Array(20).fill('not_accepted')]) {
    if (event === 'cancel') {
      cancelled = true;
      write(cancel(call, policy));
    } else if (event === 'expire') write(expireApproval(call));
    else if (event === 'approve' || event === 'reject') {
      write(decide(call, { approved: event === 'approve', requestId: event }, { limits }));
    } else {
      const wasRunning = call.status === 'running';
      if (call.status === 'queued') {
        write(startAttempt(call, 'lease', 1000));
        if (cancelled && !mustNotSend(policy, call.progress.attempts)) seen.sentAfterCancel++;
      }
      if (!wasRunning) continue;
      if (event === 'undo') write(undoAttempt(call, policy));
      else {
        if (!mustNotSend(policy, call.progress.attempts)) seen.sent.push(event);
        write(finishAttempt(call, { kind: event, error, output: null } as AttemptResult, policy, 0.5));
      }
    }
  }
  return { call, ...seen };
}

test('whatever happens to a call, it ends once, repeats no effect and is settled once', () => {
  const property = fc.property(policies, fc.boolean(), events, (policy, needsApproval, script) => {
    const { call, sent, sentAfterCancel, entries, wasQueued } = play(policy, needsApproval, script);
    const outcomes = call.progress.attempts.map(({ outcome }) => outcome);
    expect(hasCallEnded(call.status)).toBe(true);
    expect(sent.length).toBeLessThanOrEqual(policy.maxAttempts);
    expect(sentAfterCancel).toBe(0);
    const repeatable = policy.idempotent ? ['not_accepted', 'server_error', 'unknown'] : ['not_accepted'];
    expect(repeatable).toEqual(expect.arrayContaining(sent.slice(0, -1)));
    if (!policy.canLookUp) expect(outcomes).toHaveLength(sent.length);
    expect(call.status === 'succeeded').toBe(outcomes.includes('succeeded'));
    expect(call.status === 'unknown').toBe(outcomes.includes('unknown') && !outcomes.includes('succeeded'));
    expect(entries).toEqual(wasQueued ? [call.progress.counted ? { tool_calls: 1 } : {}] : []);
    if (needsApproval && sent.length > 0) expect(call.progress.decision?.approved).toBe(true);
  });
  fc.assert(property, { seed: 5, numRuns: 1500 });
});

test('an attempt with an unknown outcome is looked up, not sent again, even after a cancellation', () => {
  const policy = { idempotent: false, canLookUp: true, maxAttempts: 1, backoffMs: 0 };
  const { call, sent } = play(policy, false, ['unknown', 'unknown', 'cancel', 'succeeded', 'succeeded']);
  expect([call.status, sent]).toEqual(['succeeded', ['unknown']]);
});

test('a decision after the deadline expires the call, though no sweeper has come', () => {
  const late = decide(awaitApproval(queued, -1), { approved: true, requestId: 'late' }, { limits });
  expect([late?.status, late?.progress.decision]).toEqual(['rejected', undefined]);
});

test.each([
  [1, 0, undefined, 200],
  [1, 1, undefined, 300],
  [3, 0, undefined, 800],
  [1, 0, 5000, 5000],
  [19, 0, undefined, 3_600_000],
  [1, 0, 3_600_001, undefined],
])(
  'after %d attempts, with jitter %d and Retry-After %s, the wait is %s',
  (count, jitter, retryAfterMs, wait) => {
    const policy = { idempotent: false, canLookUp: false, maxAttempts: 20, backoffMs: 200 };
    const attempts = Array.from({ length: count }, (_, index) => ({ number: index + 1, started_at: '' }));
    const last = { kind: 'not_accepted' as const, error, retryAfterMs };
    expect(retryDelayMs(policy, attempts, last, { cancelled: false, jitter })).toBe(wait);
  },
);
