import { check } from '.';
import { indexed } from './indexed';
import { recoveryTimes } from './recovery';
import { causesOfUnknowns } from './unknowns';

const time = (ms) => new Date(ms).toISOString();
const copy = (value) => JSON.parse(JSON.stringify(value));

/** A streamed turn that made a booking, and a lone payment that was in flight when process 7 was killed. */
function soundEvidence(): any {
  const booking = {
    id: 'booking',
    turn_id: 'turn',
    tenant: 'capped',
    tool: 'book',
    arguments: { ref: 'a.0' },
    status: 'succeeded',
    output: { receipt: 'receipt-0.' },
    attempts: [{ number: 1, started_at: time(100), finished_at: time(200), outcome: 'succeeded' }],
  };
  const payment = {
    id: 'payment',
    tenant: 'capped',
    user: 'ann',
    tool: 'pay',
    arguments: { ref: 'b' },
    status: 'unknown',
    output: null,
    attempts: [{ number: 1, started_at: time(1000), finished_at: time(8000), outcome: 'unknown' }],
  };
  const turn = {
    id: 'turn',
    conversation_id: 'talk',
    status: 'completed',
    stop_reason: 'answer',
    output: 'Done a receipt-0.',
    calls: [booking],
  };
  const heard = [
    { id: 1, name: 'turn.started', data: { id: 'turn' } },
    { id: 2, name: 'call.started', data: { id: 'booking' } },
    { id: 3, name: 'call.finished', data: booking },
    { id: 4, name: 'turn.finished', data: turn },
  ];
  return copy({
    tools: { book: {}, pay: { approval: true } },
    visitors: { a: {}, b: { user: 'ann', account: 'capped/ann' } },
    timeoutMs: 8000,
    asks: [
      {
        kind: 'turn',
        ref: 'a',
        ids: ['turn'],
        conversationId: 'talk',
        planned: [{ tool: 'book', ref: 'a.0' }],
        told: turn,
        events: heard,
        sentAt: 50,
        endedAt: 300,
      },
      { kind: 'call', ref: 'b', ids: ['payment'], told: payment, sentAt: 800, endedAt: 8100 },
    ],
    decisions: [{ callId: 'payment', verdict: 'approve', at: 900 }],
    followings: [{ conversationId: 'talk', events: heard, whole: true }],
    requests: [
      {
        key: 'booking',
        tool: 'book',
        ref: 'a.0',
        behaviour: 'answer',
        receipt: 'receipt-0.',
        at: 110,
        answeredAt: 190,
      },
      {
        key: 'payment',
        tool: 'pay',
        ref: 'b',
        behaviour: 'answer',
        receipt: 'receipt-1.',
        at: 1010,
        answeredAt: 1200,
      },
    ],
    faults: [{ kind: 'kill executor', pid: 7, at: 1100, repairedAt: 3000 }],
    holders: [{ callId: 'payment', startedAt: time(1000), pid: 7 }],
    calls: [booking, payment],
    turns: [{ id: 'turn', asked: true, finished: turn }],
    events: heard.map((event) => ({ conversation_id: 'talk', event: { ...event, turn_id: 'turn' } })),
    tenants: [
      {
        name: 'capped',
        id: 't',
        limits: { tool_calls_per_month: 2 },
        usage: { tool_calls: 2, model_calls: 3, model_cost_micros: 9 },
        insights: { calls: { outcomes: { succeeded: 1, unknown: 1 } }, model_calls: { cost_micros: 9 } },
        users: [
          {
            account: 'capped/ann',
            limits: { tool_calls_per_month: 1 },
            usage: { tool_calls: 1, model_calls: 0 },
          },
        ],
      },
    ],
    ledger: [
      { id: 'booking', tenant_id: 't', tool_calls: 1 },
      { id: 'payment', tenant_id: 't', tool_calls: 1 },
      { id: 'lost generation', tenant_id: 't', model_calls: 1, estimated: true },
    ],
    modelAnswers: { capped: 2 },
    plannedAnswers: ['a', 'a'],
    refreshes: [],
    refreshers: [],
    consentRequests: [],
    dueTimes: [],
    reservations: [],
    clientErrors: [],
    modelRefusals: [],
    deadLetters: [],
    deadReplicas: [],
  });
}

function changed(change) {
  const evidence = soundEvidence();
  change(evidence);
  return evidence;
}

const toldAndStored = (fields) => (e) =>
  [e.asks[0].told, e.turns[0].finished].forEach((turn) => Object.assign(turn, fields));
const paymentIs = (status) => (e) => ([e.calls[1].status, e.asks[1].told.status] = [status, status]);
const unsentPaymentIs = (status) => (e) => (paymentIs(status)(e), e.requests.pop());

const withRuns =
  (...changes) =>
  (e) => {
    const workflow = { input: { ref: 'c' }, nodes: { note: { status: 'succeeded', call_id: 'booking' } } };
    for (const [index, change] of changes.entries()) {
      const id = `run ${index}`;
      e.turns.push({ id, finished: { id, status: 'completed', calls: [e.calls[0]], workflow, ...change } });
    }
  };

const withRepeat = (fields) => (e) =>
  e.calls.push({ ...e.calls[0], id: 'repeat', repeat_of: 'booking', attempts: [], ...fields });

test('sound evidence breaks no rule', () => {
  expect(check(changed(withRepeat({}))).filter((each) => JSON.stringify(each).includes('untrue'))).toEqual(
    [],
  );
  expect(check(soundEvidence())).toEqual([]);
  expect(check(changed(withRuns({})))).toEqual([]);
});

test.each<[string, string, (evidence) => unknown]>([
  ['lost', 'accepted turn turn is gone', (e) => e.turns.pop()],
  ['lost', 'accepted call payment is gone', (e) => e.calls.pop()],
  ['lost', 'Call booking is gone', (e) => e.calls.shift()],
  ['lost', 'no record', (e) => e.requests.push({ ...e.requests[0], key: 'other', ref: 'c' })],
  ['stuck', 'never finished', (e) => (e.turns[0].finished = null)],
  ['stuck', 'still running', (e) => (e.calls[1].status = 'running')],
  ['stuck', 'client of call b', (e) => delete e.asks[1].endedAt],
  ['stuck', 'follower', (e) => (e.followings[0].whole = false)],
  ['stuck', 'has the events turn.started', (e) => e.events.pop()],
  ['sent twice', 'arrived 2 times', (e) => e.requests.push(e.requests[0])],
  ['sent twice', 'arrived 2 times', (e) => e.requests.push({ ...e.requests[0], key: 'other' })],
  [
    'made twice',
    'several keys',
    (e) => ((e.tools.book.idempotent = true), e.requests.push({ ...e.requests[0], key: 'other' })),
  ],
  ['made twice', 'workflow ran twice', withRuns({}, {})],
  ['wrong ending', 'Run run 0 (c) is failed', withRuns({ status: 'failed' })],
  ['wrong ending', 'not one call for each node', withRuns({ calls: [] })],
  ['lost', 'without the result of its run', (e) => (e.calls[1].tool = 'run_trip')],
  ['made twice', 'One key', (e) => e.asks[0].ids.push('other')],
  ['made twice', 'told of turn other', (e) => e.turns.push({ ...e.turns[0], id: 'other' })],
  ['made twice', 'told of call other', (e) => e.calls.push({ ...e.calls[1], id: 'other' })],
  ['outcome changed', 'reported as unknown', (e) => (e.calls[1].status = 'succeeded')],
  ['outcome changed', 'not as its client was told', (e) => (e.turns[0].finished.output = 'Other')],
  ['wrong ending', 'is failed', toldAndStored({ status: 'failed' })],
  ['wrong ending', 'is cancelled', toldAndStored({ status: 'cancelled' })],
  ['wrong ending', 'interrupted by nobody', toldAndStored({ stop_reason: 'interrupted' })],
  ['wrong ending', 'could make no calls', toldAndStored({ output: 'Later a' })],
  ['wrong ending', 'instead of', toldAndStored({ calls: [] })],
  ['wrong ending', 'said', toldAndStored({ output: 'Done a Done a receipt-0.' })],
  ['wrong ending', 'left out', toldAndStored({ output: 'Done a' })],
  ['wrong ending', '0 state.changed', (e) => e.asks[0].planned.push({ tool: 'transition_to' })],
  ['untrue outcome', 'never gave its output', (e) => e.requests.shift()],
  ['untrue outcome', '1 requests came of 0 attempts', (e) => e.calls[0].attempts.pop()],
  ['untrue outcome', 'without approval', (e) => (e.decisions[0].verdict = 'reject')],
  ['untrue outcome', 'without approval', (e) => (e.decisions[0].at = 2000)],
  ['untrue outcome', 'took effect', paymentIs('failed')],
  [
    'untrue outcome',
    'not sent again after a 401',
    (e) => {
      paymentIs('failed')(e);
      [e.calls[1].error, e.requests[1].behaviour] = [{ code: 'http_error' }, 'unauthorized'];
    },
  ],
  ['untrue outcome', 'nobody rejected', unsentPaymentIs('rejected')],
  ['untrue outcome', 'nobody cancelled', unsentPaymentIs('cancelled')],
  ['untrue outcome', 'never failed', unsentPaymentIs('failed')],
  ['untrue outcome', 'is a repeat, and was sent', withRepeat({ attempts: [{ number: 1 }] })],
  ['untrue outcome', 'no call of its intent', withRepeat({ repeat_of: 'payment' })],
  ['untrue outcome', 'ended otherwise', withRepeat({ output: 'other' })],
  ['untrue outcome', 'not in doubt', withRepeat({ status: 'failed', error: { code: 'repeated_call' } })],
  ['call count', 'is billed 3', (e) => e.tenants[0].usage.tool_calls++],
  ['call count', 'counts 0 times', (e) => e.ledger.shift()],
  ['over limit', '2 calls of 1', (e) => e.tenants[0].limits.tool_calls_per_month--],
  ['model count', 'had 4 answers', (e) => (e.modelAnswers.capped = 4)],
  ['model count', 'had 1 answers', (e) => (e.modelAnswers.capped = 1)],
  [
    'call count',
    'capped/ann started 1 calls, and is billed 2',
    (e) => e.tenants[0].users[0].usage.tool_calls++,
  ],
  ['call count', 'capped/ann started 2 calls', (e) => (e.visitors.a = e.visitors.b)],
  [
    'over limit',
    'capped/ann started 1 calls of 0',
    (e) => e.tenants[0].users[0].limits.tool_calls_per_month--,
  ],
  ['model count', 'capped/ann had 1 answers', (e) => e.plannedAnswers.push('b')],
  ['stuck', 'still awaiting_connection', (e) => (e.calls[1].status = 'awaiting_connection')],
  ['insight count', 'insights count 2', (e) => e.tenants[0].insights.calls.outcomes.succeeded++],
  ['insight count', 'has 0 failed calls', (e) => (e.tenants[0].insights.calls.outcomes.failed = 1)],
  ['insight count', 'billed 10 for models', (e) => e.tenants[0].usage.model_cost_micros++],
  ['open reservation', 'never settled', (e) => e.reservations.push({ id: 'payment' })],
  ['events', 'gap', (e) => e.events[3].event.id++],
  ['events', 'call.finished,call.finished', (e) => e.events.push(e.events[2])],
  ['events', 'heard [1,3,4]', (e) => e.asks[0].events.splice(1, 1)],
  ['events', 'heard [2,3,4]', (e) => e.followings[0].events.shift()],
  ['events', 'heard [1,2,3,4,4]', (e) => e.asks[0].events.push(e.asks[0].events[3])],
  ['events', 'heard [4,3,2,1]', (e) => e.followings[0].events.reverse()],
  ['unexplained unknown', 'No fault', (e) => (e.faults[0].pid = 8)],
  ['unexplained unknown', 'No fault', (e) => (e.faults[0].at = 999)],
  ['unexplained unknown', 'No fault', (e) => (e.faults[0].at = 8001)],
  [
    'unexplained unknown',
    'No fault',
    (e) => (e.faults[0] = { server: 'nats', kind: 'restart NATS', at: 1100, repairedAt: 3000 }),
  ],
  ['unexplained unknown', 'no attempt in doubt', (e) => (e.calls[1].attempts[0].outcome = 'failed')],
  ['error', 'a 500', (e) => e.clientErrors.push('a 500')],
  ['error', 'model refused', (e) => e.modelRefusals.push('a result without a call')],
  ['error', 'dead letter', (e) => e.deadLetters.push({})],
  ['error', 'died', (e) => e.deadReplicas.push('billing')],
])('reports "%s" with "%s" (case %#)', (rule, detail, change) => {
  expect(check(changed(change))).toContainEqual({ rule, detail: expect.stringContaining(detail) });
});

test('an idempotent call may arrive once for each attempt', () => {
  const evidence = changed((e) => {
    e.tools.book.idempotent = true;
    e.requests.push({ ...e.requests[0], behaviour: 'fail' });
    e.calls[0].attempts.unshift({ outcome: 'failed' });
  });
  expect(check(evidence)).toEqual([]);
});

test('a request that got 401 had no effect, so it may come again', () => {
  const evidence = changed((e) => {
    e.requests.unshift({ ...e.requests[0], behaviour: 'unauthorized' });
    e.calls[0].attempts.unshift({ outcome: 'failed' });
  });
  expect(check(evidence)).toEqual([]);
});

test.each<[string, (evidence) => unknown]>([
  ['kill executor', () => undefined],
  ['endpoint hangs', (e) => (e.requests[1].behaviour = 'hang')],
  ['endpoint drops', (e) => (e.requests[1].behaviour = 'drop')],
  ['endpoint answered too late', (e) => (e.requests[1].answeredAt = 9001)],
  [
    'kill PostgreSQL',
    (e) => (e.faults[0] = { kind: 'kill PostgreSQL', server: 'postgres', at: 900, repairedAt: 3000 }),
  ],
  ['unexplained', (e) => e.faults.pop()],
])('puts an unknown down to "%s"', (cause, change) => {
  expect(causesOfUnknowns(indexed(changed(change)))).toEqual([cause]);
});

test('recovery lasts until the last work that was open, or sent in the next second, has ended', () => {
  const faults = [10_000, 30_000].map((at) => ({ kind: 'kill', at }));
  const asks = [
    { sentAt: 9000, endedAt: 12_000 },
    { sentAt: 10_900, endedAt: 17_000 },
    { sentAt: 11_100, endedAt: 25_000 },
    { sentAt: 29_000, endedAt: 31_000 },
  ];
  expect(recoveryTimes({ faults, asks })).toEqual([
    { kind: 'kill', count: 2, medianMs: 4000, longestMs: 7000 },
  ]);
  expect(recoveryTimes({ faults, asks: [{ sentAt: 29_000 }] })[0].longestMs).toBe(Infinity);
});
