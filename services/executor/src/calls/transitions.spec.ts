import fc from 'fast-check';
import { type ConnectionObstacle, hasCallEnded, type TenantLimits, type UsageEntry } from '#contracts';
import { expireConnectionWait, meetObstacle, resumeConnected } from '../connections/connection-wait';
import { digestsOf, finishUnauthorized, standingRejection } from '../connections/token-rejection';
import type { AttemptResult, FailureKind } from './attempt-result';
import { outboxEntriesOf } from './outbox-entries';
import { mustNotSend, retryDelayMs, type RetryPolicy } from './retry-policy';
import type { StoredCall } from './stored-call';
import {
  awaitApproval,
  cancel,
  decide,
  end,
  expireApproval,
  finishAttempt,
  startAttempt,
  undoAttempt,
} from './transitions';

const error = { code: 'http_error', message: 'It failed.' };
const failures: FailureKind[] = ['not_accepted', 'refused', 'server_error', 'unknown'];
const limits: TenantLimits = { tool_calls_per_month: 10 };
const billing = { subscribers: { 'call.awaiting_connection': ['subscription'] } };
const context = { tenant_id: 'tenant', user: 'ann', limits, billing };
const author = { key_id: 'key' };

const queued: StoredCall = {
  id: '00000000-0000-7000-8000-000000000000',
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
  progress: { attempts: [], output: null, context },
};

const obstacles: Record<string, ConnectionObstacle> = {
  unconnected: { type: 'unconnected', connector: 'mail', connect_url: 'https://toolbus.example/link' },
  refreshing: { type: 'refreshing', retry_after_ms: 0 },
  unavailable: {
    type: 'unavailable',
    error: { code: 'connection_unavailable', message: '' },
    retry_after_ms: 7000,
  },
  no_user: { type: 'failed', error: { code: 'missing_user', message: '' } },
};

const policies = fc.record({
  idempotent: fc.boolean(),
  canLookUp: fc.boolean(),
  maxAttempts: fc.integer({ min: 1, max: 5 }),
  backoffMs: fc.integer({ min: 0, max: 1000 }),
});
const outcomeEvents = [...failures, 'succeeded', 'unauthorized', 'undo'];
const decisionEvents = ['cancel', 'approve', 'reject', 'expire'];
const connectionEvents = [...Object.keys(obstacles), 'connect', 'refresh', 'expire_connection'];
const events = fc.oneof(
  fc.array(fc.constantFrom(...failures, ...outcomeEvents, ...decisionEvents), { maxLength: 20, size: 'max' }),
  fc.array(
    fc.constantFrom(
      ...outcomeEvents,
      ...decisionEvents,
      ...connectionEvents,
      ...['unauthorized', 'refresh', 'connect', 'approve'].flatMap((event) => [event, event, event]),
    ),
    { maxLength: 40, size: 'max' },
  ),
);

/** Plays events against a call, as the service would, and records what was sent and written to the outbox. */
function play(policy: RetryPolicy, needsApproval: boolean, script: string[]) {
  let call = needsApproval ? awaitApproval(queued, 60_000) : queued;
  const seen = {
    sent: [] as string[],
    sentAfterCancel: 0,
    sentRejectedToken: 0,
    waits: 0,
    entries: [] as UsageEntry[],
    wasQueued: false,
  };
  let cancelled = false;
  let token = 0;
  let attemptToken = 0;
  let rejectedToken: number | undefined;
  const write = (next: StoredCall | undefined) => {
    if (!next) return;
    expect(hasCallEnded(call.status)).toBe(false);
    expect(next.progress.connectionWait !== undefined).toBe(next.status === 'awaiting_connection');
    seen.wasQueued ||= call.status === 'queued';
    if (next.status === 'awaiting_connection') seen.waits++;
    seen.entries.push(...outboxEntriesOf(call, next));
    call = { ...next, revision: call.revision + 1 };
  };
  const start = () => {
    const rejection = standingRejection(call, { mail: `${token}` });
    if (rejection) return write(end(call, 'failed', rejection.error, rejection.output));
    write(startAttempt(call, 'lease', 1000));
    attemptToken = token;
    if (mustNotSend(policy, call.progress.attempts)) return;
    if (cancelled) seen.sentAfterCancel++;
    if (token === rejectedToken) seen.sentRejectedToken++;
  };
  const finish = (event: string) => {
    if (event === 'undo') return write(undoAttempt(call, policy));
    const isSent = !mustNotSend(policy, call.progress.attempts);
    if (isSent) seen.sent.push(event);
    if (event !== 'unauthorized')
      return write(finishAttempt(call, { kind: event, error, output: null } as AttemptResult, policy, 0.5));
    if (isSent) rejectedToken = attemptToken;
    const result = { kind: 'refused', error, httpStatus: 401 } as const;
    write(finishUnauthorized(call, result, digestsOf({ mail: `${attemptToken}` }), policy));
  };
  // The tail brings any call to an end.
  for (const event of [...script, 'approve', 'connect', ...Array(20).fill('not_accepted')]) {
    if (event === 'cancel') {
      cancelled = true;
      write(cancel(call, policy));
    } else if (event === 'expire') write(expireApproval(call));
    else if (event === 'approve' || event === 'reject') {
      const decision = { approved: event === 'approve', requestId: event, author, reason: 'private' };
      write(decide(call, decision, context));
    } else if (event === 'expire_connection') write(expireConnectionWait(call, call));
    else if (event === 'refresh') token++;
    else if (event === 'connect') {
      token++;
      write(resumeConnected(call, 'mail'));
    } else if (event in obstacles) {
      if (call.status === 'queued') write(meetObstacle(call, obstacles[event]!));
    } else if (call.status === 'queued') start();
    else if (call.status === 'running') finish(event);
  }
  return { call, ...seen };
}

test('whatever happens to a call, it ends once, repeats no effect and is settled once', () => {
  const property = fc.property(policies, fc.boolean(), events, (policy, needsApproval, script) => {
    const { call, sent, entries, wasQueued, waits, ...seen } = play(policy, needsApproval, script);
    const { attempts, counted, decision } = call.progress;
    const outcomes = attempts.map(({ outcome }) => outcome);
    const resends = sent.slice(0, -1).filter((event) => event === 'unauthorized').length;
    expect(hasCallEnded(call.status)).toBe(true);
    expect(resends).toBeLessThanOrEqual(1);
    expect(sent.length).toBeLessThanOrEqual(policy.maxAttempts + resends);
    expect(seen).toEqual({ sentAfterCancel: 0, sentRejectedToken: 0 });
    const repeatable = [
      'not_accepted',
      'unauthorized',
      ...(policy.idempotent ? ['server_error', 'unknown'] : []),
    ];
    expect(repeatable).toEqual(expect.arrayContaining(sent.slice(0, -1)));
    if (!policy.canLookUp) expect(outcomes).toHaveLength(sent.length);
    expect(call.status === 'succeeded').toBe(outcomes.includes('succeeded'));
    expect(call.status === 'unknown').toBe(outcomes.includes('unknown') && !outcomes.includes('succeeded'));
    if (needsApproval && sent.length + waits > 0) expect(decision?.approved).toBe(true);
    expect(call.progress.tokenRejection).toBeUndefined();

    const usage = entries.filter(({ notice, audit }) => !notice && !audit).map(({ amounts }) => amounts);
    expect(usage).toEqual(wasQueued ? [counted ? { tool_calls: 1 } : {}] : []);
    expect(entries.filter(({ notice }) => notice)).toHaveLength(waits);
    expect(entries.filter(({ audit }) => audit)).toHaveLength(decision ? 1 : 0);
    expect(new Set(entries.map(({ id }) => id)).size).toBe(entries.length);
    expect(entries.filter(({ user }) => user !== 'ann')).toEqual([]);
    expect(JSON.stringify(entries)).not.toMatch(/private|toolbus\.example/);
  });
  fc.assert(property, { seed: 5, numRuns: 3000 });
});

test('after a 401, a call with one attempt is sent again only with a new token, and only once', () => {
  const policy = { idempotent: false, canLookUp: false, maxAttempts: 1, backoffMs: 0 };
  const attempt = ['unauthorized', 'unauthorized'];
  const sentIn = (script: string[]) => play(policy, false, script).sent;
  expect(sentIn([...attempt, 'succeeded', 'succeeded'])).toEqual(['unauthorized']);
  expect(sentIn([...attempt, 'refresh', 'succeeded', 'succeeded'])).toEqual(['unauthorized', 'succeeded']);
  expect(sentIn([...attempt, 'refresh', ...attempt, 'refresh'])).toEqual(attempt);
});

describe('with time passing', () => {
  beforeEach(() => jest.useFakeTimers());
  afterEach(() => jest.useRealTimers());

  test('a refresh that keeps failing is waited out for a minute, and uses no attempt', () => {
    const startedAt = Date.now();
    let call = meetObstacle(queued, obstacles.unavailable!);
    while (call.status === 'queued') {
      jest.advanceTimersByTime(call.dueInMs!);
      call = meetObstacle(meetObstacle(call, obstacles.refreshing!), obstacles.unavailable!);
    }
    expect(Date.now() - startedAt).toBe(60_000);
    expect(call).toMatchObject({
      status: 'failed',
      progress: { attempts: [], error: { code: 'connection_unavailable' } },
    });
  });

  test('refreshes that give no token are waited for two minutes, ever less often, however long the queue', () => {
    const pauses: number[] = [];
    let call = meetObstacle(queued, obstacles.refreshing!);
    while (call.status === 'queued' && pauses.length < 100) {
      pauses.push(call.dueInMs!);
      jest.advanceTimersByTime(3_600_000);
      call = meetObstacle(call, obstacles.refreshing!);
    }
    const minutes = pauses.reduce((sum, ms) => sum + ms) / 60_000;
    expect([minutes.toFixed(1), call.progress.error?.code]).toEqual(['2.0', 'connection_unavailable']);
  });

  test('a connection that comes after the deadline expires the call, though no sweeper has come', () => {
    const waiting = meetObstacle(queued, obstacles.unconnected!);
    jest.advanceTimersByTime(24 * 3_600_000);
    expect(resumeConnected(waiting, 'calendar')).toBeUndefined();
    expect(resumeConnected(waiting, 'mail')?.progress.error?.code).toBe('connection_expired');
  });

  test('the deadline of one wait does not end the next', () => {
    const first = meetObstacle(queued, obstacles.unconnected!);
    jest.advanceTimersByTime(1000);
    const second = meetObstacle(resumeConnected(first, 'mail')!, obstacles.unconnected!);
    expect(expireConnectionWait(second, first)).toBeUndefined();
  });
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
