import { checkDeliveries } from './deliveries';
import { indexed } from './indexed';
import { checkLoops, checkSchedules } from './loops';

const time = (ms) => new Date(ms).toISOString();

/** A run whose second item was refused, the run that resumed it, and a scheduled run with no items. */
function soundEvidence(): any {
  const call = (id, ref, status, at) => ({
    id,
    tool: 'charge',
    arguments: { ref },
    status,
    output: status === 'succeeded' ? { receipt: id } : null,
    attempts: [{ started_at: time(at) }],
  });
  const request = (key, receipt, ref, behaviour, at) => ({
    key,
    receipt,
    tool: 'charge',
    ref,
    behaviour,
    at,
  });
  const run = (id, status, calls, fields, output: object[] = []) => {
    const nodes = { pause: { wait_until: time(100) }, each: { output } };
    const workflow = { input: { ref: 'v', items: [0, 1] }, nodes, ...fields };
    return { id, finished: { id, conversation_id: id, status, calls, workflow, created_at: time(50) } };
  };
  const calls = [
    call('a', 'v.0', 'succeeded', 110),
    call('b', 'v.1', 'failed', 110),
    call('c', 'v.1', 'succeeded', 300),
  ];
  return {
    tools: { charge: {} },
    calls,
    requests: [
      request('a', 'a', 'v.0', 'answer', 120),
      request('b', 'b', 'v.1', 'refuse', 120),
      request('b', 'c', 'v.1', 'answer', 310),
    ],
    turns: [
      run('old', 'failed', calls.slice(0, 2), {}),
      run('new', 'completed', calls.slice(2), { resume_of: 'old' }, [{ receipt: 'a' }, { receipt: 'c' }]),
      run('tick', 'completed', [], { schedule: 'tick', input: { items: [] } }),
    ],
    dueTimes: [
      { due_at: time(0), id: 'tick' },
      { due_at: time(4000), error: { code: 'missed' } },
    ],
    ...{ asks: [], events: [], holders: [], decisions: [] },
  };
}

function rulesBrokenAfter(change) {
  const evidence = soundEvidence();
  change(evidence);
  const facts = indexed(evidence);
  return [checkLoops, checkSchedules, checkDeliveries].flatMap((check) =>
    [...check(facts)].map(([rule]) => rule),
  );
}

const copyOfRun = (place) => (e) =>
  e.turns.push({ id: 'copy', finished: { ...e.turns[place].finished, id: 'copy' } });

test('sound evidence breaks no rule', () => {
  expect(rulesBrokenAfter(() => undefined)).toEqual([]);
});

test.each<[string, string, (evidence) => unknown]>([
  [
    'an item that succeeded is sent again',
    'sent twice',
    (e) => e.requests.push({ ...e.requests[0], at: 310 }),
  ],
  ['a resumed call has a new key', 'made twice', (e) => (e.requests[2].key = 'c')],
  ['a run is resumed twice', 'made twice', copyOfRun(1)],
  [
    'a wait begins again',
    'made twice',
    (e) => (e.turns[1].finished.workflow.nodes.pause.wait_until = time(101)),
  ],
  ['an item is sent during the wait', 'too early', (e) => (e.requests[0].at = 90)],
  ['an item is never sent again', 'lost', (e) => e.requests.pop()],
  [
    'outputs are out of order',
    'untrue outcome',
    (e) => e.turns[1].finished.workflow.nodes.each.output.reverse(),
  ],
  ['the last run fails', 'wrong ending', (e) => (e.turns[1].finished.status = 'failed')],
  ['a due time has two runs', 'made twice', (e) => e.dueTimes.push({ due_at: time(0), id: 'old' })],
  ['a scheduled run has no due time', 'made twice', (e) => e.dueTimes.shift()],
  ['a due time starts nothing', 'lost', (e) => (e.dueTimes[1].error.code = 'internal')],
])('when %s, "%s" is broken', (_what, rule, change) => {
  expect(rulesBrokenAfter(change)).toContain(rule);
});
