import { checkLosses, checkTokens } from './connections';
import { indexed } from './indexed';

const time = (ms) => new Date(ms).toISOString();
const account = 'shop/ann';

/** Process 7 is killed with Ann's new refresh token in hand. Her second call asks for consent, and goes on. */
function soundEvidence(): any {
  const call = (id, createdAt) => ({
    id,
    user: 'ann',
    arguments: { ref: `v0.${id}` },
    created_at: time(createdAt),
  });
  const request = (id, grantId, at) => ({
    tool: 'mail',
    ref: `v0.${id}`,
    at,
    token: { account, grantId, issuedAt: at - 10 },
  });
  return {
    tools: { mail: { target: { api_key: '{connections.mail}' } }, book: {} },
    visitors: { v0: { user: 'ann', account }, v1: {} },
    tenants: [{ users: [{ account, isImported: true }] }],
    calls: [call('first', 50), call('second', 900), call('third', 5000)],
    requests: [request('first', 'old', 100), request('second', 'new', 4000), { tool: 'book', ref: 'v1.0' }],
    refreshes: [
      { token: 'r1', account, grantId: 'old', outcome: 'granted', at: 1000 },
      { token: 'r1', account, grantId: 'old', outcome: 'invalid_grant', at: 3000 },
    ],
    refreshers: [
      { token: 'r1', pid: 7, at: 990 },
      { token: 'r1', pid: 8, at: 2990, endedAt: 3010 },
    ],
    faults: [{ name: 'aimed kill', pid: 7, signal: 'SIGKILL', at: 1010, losesConnection: true }],
    consentRequests: [{ callId: 'second', account, at: 3100 }],
    ...{ turns: [], events: [], holders: [], decisions: [] },
  };
}

function violationsAfter(change) {
  const evidence = soundEvidence();
  change(evidence);
  const facts = indexed(evidence);
  return [...checkTokens(facts), ...checkLosses(facts)];
}

const withoutLoss = (e) => Object.assign(e, { refreshes: [], refreshers: [], faults: [] });

test.each<[string, (evidence) => unknown]>([
  ['a kill in a refresh ends in consent', () => undefined],
  [
    'a new user is asked once',
    (e) => (withoutLoss(e), e.requests.shift(), (e.tenants[0].users[0].isImported = false)),
  ],
  [
    'a kill came just after the commit',
    (e) => (e.refreshes.pop(), e.consentRequests.pop(), (e.faults[0].losesConnection = false)),
  ],
])('no rule is broken where %s', (_, change) => {
  expect(violationsAfter(change)).toEqual([]);
});

test.each<[string, string, (evidence) => unknown]>([
  ['wrong token', 'token of shop/bob', (e) => (e.requests[0].token.account = 'shop/bob')],
  ['wrong token', 'token of other/ann', (e) => (e.requests[0].token.account = 'other/ann')],
  ['wrong token', 'token of nobody', (e) => delete e.requests[0].token],
  ['wrong token', 'book v1.0 of nobody', (e) => (e.requests[2].token = e.requests[0].token)],
  ['wrong user', 'stored for bob', (e) => (e.calls[0].user = 'bob')],
  ['lost connection', 'no kill struck', (e) => (e.faults[0].signal = 'SIGSTOP')],
  [
    'lost connection',
    'no kill struck',
    (e) => (e.faults[0] = { server: 'postgres', at: 1000, repairedAt: 2000 }),
  ],
  ['lost connection', 'no kill struck', (e) => (e.faults[0].pid = 8)],
  ['lost connection', 'no kill struck', (e) => (e.faults[0].at = 3001)],
  ['lost connection', 'no kill struck', (e) => (e.refreshers[0].endedAt = 1005)],
  ['lost connection', 'no kill struck', (e) => (e.refreshes[0].outcome = 'server_error')],
  ['lost connection', 'no kill struck', (e) => (e.refreshes[1].grantId = 'new')],
  ['lost connection', 'Call second asked', withoutLoss],
  [
    'lost connection',
    'Call second asked',
    (e) => (withoutLoss(e), (e.tenants[0].users[0].isImported = false)),
  ],
  [
    'lost connection',
    'Call first asked',
    (e) => e.consentRequests.push({ callId: 'first', account, at: 60 }),
  ],
  [
    'lost connection',
    'Call third asked',
    (e) => e.consentRequests.push({ callId: 'third', account, at: 5100 }),
  ],
  ['no consent asked', 'shop/ann lost', (e) => e.consentRequests.pop()],
  ['no consent asked', '"aimed kill" led to no', (e) => (e.refreshers[0].endedAt = 1005)],
])('reports "%s" with "%s" (case %#)', (rule, detail, change) => {
  expect(violationsAfter(change)).toContainEqual([rule, expect.stringContaining(detail)]);
});
