const { randomUUID } = require('node:crypto');

const nothing = async () => false;

/** For each safeguard: the hook that switches it off, faults that it stands against, and the rule that must then break. */
const SAFEGUARDS = {
  'call-sweeper': {
    service: 'orchestrator',
    target: 'services/orchestrator/src/calls/call-sweeper#CallSweeper.sweep',
    wrapper: nothing,
    faults: ['kill orchestrator: call committed, not published'],
    breaks: 'stuck',
  },
  'lease-sweeper': {
    service: 'executor',
    target: 'services/executor/src/scheduling/sweeper#Sweeper.sweep',
    wrapper: nothing,
    faults: ['kill executor: attempt recorded, not sent'],
    breaks: 'stuck',
  },
  'no-resend': {
    service: 'executor',
    target: 'services/executor/src/calls/retry-policy#retryPolicy',
    wrapper: (proceed) => ({ ...proceed(), idempotent: true }),
    faults: ['kill executor: attempt sent, outcome not committed'],
    breaks: 'sent twice',
  },
  'once-key': {
    service: 'executor',
    target: 'services/executor/src/repeats/once-claim#needsOnceClaim',
    wrapper: () => false,
    faults: ['kill executor: attempt sent, outcome not committed'],
    breaks: 'sent twice',
  },
  fencing: {
    service: 'executor',
    target: 'services/executor/src/running/attempt-runner#AttemptRunner.record',
    wrapper: async (proceed, [call, lease, result], { changes }) =>
      proceed([{ ...(await changes.current(call)), lease }, lease, result]),
    faults: ['freeze executor: attempt sent, outcome not committed'],
    breaks: 'outcome changed',
  },
  'refresh-lease': {
    service: 'registry',
    target: 'services/registry/src/connections/refresh-lease#RefreshLease.claim',
    async wrapper(_proceed, _args, lease) {
      lease.renew = async () => true;
      return true;
    },
    faults: ['provider is slow'],
    breaks: 'lost connection',
  },
  'usage-deduplication': {
    service: 'billing',
    target: 'services/billing/src/ledger/ledger#Ledger.record',
    async wrapper(proceed, [entries], { database }) {
      const known = await database.query('SELECT id FROM ledger WHERE id = ANY($1)', [
        entries.map(({ id }) => id),
      ]);
      const isRepeat = (entry) => known.some(({ id }) => id === entry.id);
      return proceed([entries.map((entry) => (isRepeat(entry) ? { ...entry, id: randomUUID() } : entry))]);
    },
    faults: ['kill executor: usage relayed, not deleted'],
    breaks: 'call count',
  },
};

module.exports = { SAFEGUARDS };
