// A fault has a `kind`, a `name`, the parts that it `needs` whole, and `inject(stage, onInjected)`. That calls `onInjected`
// at the moment of the damage, and resolves once the damage is undone.
const { setTimeout: sleep } = require('node:timers/promises');
const { SERVICES } = require('#contracts');
const { until } = require('#testing');
const { POINTS, REFRESH_WINDOW } = require('../preload/points');
const { leaderOf } = require('./nats-leader');

/** Past the default lease of 6 s, and the sweep that finds it expired. */
const FREEZE_MS = 10_000;
const OUTAGE_MS = 1000;
const DISTURBANCE_MS = 3000;
const ELECTION_MS = 10_000;
/** For something that is sure to happen, on a machine that may be very slow. */
const TIMEOUT_MS = 300_000;

const SIGNALS = { kill: 'SIGKILL', freeze: 'SIGSTOP' };

/** Signals one replica, at once or when it reaches `point`. */
function signalling(verb, service, point) {
  const name = `${verb} ${service}${point ? `: ${point}` : ''}`;
  return {
    kind: `${point && verb === 'kill' ? 'aimed kill' : verb} ${service}`,
    name,
    needs: [service],
    async inject({ toolbus, mailbox, random, id }, onInjected) {
      const replica = random.below(2);
      const pid = toolbus.pid(service, replica);
      const signal = SIGNALS[verb];
      if (point) {
        mailbox.order(pid, { aim: { id, point, signal } });
        const fired = () => mailbox.notes('fired').find((note) => note.id === id);
        const { at } = await until(`"${name}" to fire`, fired, TIMEOUT_MS);
        onInjected({ pid, signal, at, losesConnection: verb === 'kill' && point === REFRESH_WINDOW });
      } else {
        onInjected({ pid, signal });
        process.kill(pid, signal);
      }
      if (verb === 'kill') {
        await until(`${service} to die`, () => toolbus.pid(service, replica) !== pid);
        await toolbus.start(service, replica);
      } else {
        await sleep(FREEZE_MS);
        toolbus.resume(service, replica);
      }
    },
  };
}

function natsOutage(kind, options) {
  return {
    kind,
    name: kind,
    needs: ['nats'],
    async inject({ toolbus }, onInjected) {
      onInjected({ server: 'nats' });
      await toolbus.nats.kill();
      await sleep(OUTAGE_MS);
      await toolbus.nats.start(options);
    },
  };
}

/** It strikes while a new refresh token is on its way, which then has nowhere to be stored. */
const DATABASE_OUTAGE = {
  kind: 'kill PostgreSQL',
  name: 'kill PostgreSQL',
  needs: ['postgres'],
  async inject({ toolbus, provider }, onInjected) {
    let killing;
    provider.duringNextRefresh(() => {
      onInjected({ server: 'postgres' });
      return (killing = toolbus.postgres.kill());
    });
    await until('a refresh', () => killing !== undefined, TIMEOUT_MS);
    await killing;
    await sleep(OUTAGE_MS);
    await toolbus.postgres.start();
  },
};

function disturbance(how) {
  const kind = `${how} messages`;
  return {
    kind,
    name: kind,
    needs: SERVICES,
    async inject({ toolbus, mailbox, id }, onInjected) {
      const count = () => mailbox.notes('disturbed').filter((note) => note.id === id).length;
      const fault = onInjected();
      await until(
        `"${kind}" to meet messages`,
        async () => {
          const order = { disturb: { id, how, until: Date.now() + DISTURBANCE_MS } };
          for (const service of SERVICES)
            for (const replica of [0, 1]) mailbox.order(toolbus.pid(service, replica), order);
          await sleep(DISTURBANCE_MS);
          return count() >= 50;
        },
        TIMEOUT_MS,
      );
      fault.messages = count();
    },
  };
}

function misbehaviour(kind, party, behaviours) {
  return {
    kind,
    name: kind,
    needs: [party],
    async inject(stage, onInjected) {
      const { faultQueue } = stage[party];
      onInjected();
      for (const [behaviour, count] of Object.entries(behaviours)) faultQueue.add(behaviour, count);
      await until(`"${kind}" to meet requests`, faultQueue.isEmpty, TIMEOUT_MS);
    },
  };
}

function leaderLoss(role) {
  return {
    kind: 'kill NATS leader',
    name: `kill NATS leader: ${role}`,
    needs: ['nats'],
    async inject({ toolbus }, onInjected) {
      const leader = await leaderOf(toolbus.nats, role);
      onInjected({ server: 'nats' });
      await leader.kill();
      await sleep(ELECTION_MS);
      // Finding a leader while the old one is still down shows that another has taken over.
      await leaderOf(toolbus.nats, role);
      await leader.start();
    },
  };
}

const AIMED_KILLS = Object.entries(POINTS).flatMap(([service, points]) =>
  Object.keys(points).map((point) => signalling('kill', service, point)),
);

const FREEZES = SERVICES.map((service) => signalling('freeze', service));

const BROAD_FAULTS = [
  ...SERVICES.map((service) => signalling('kill', service)),
  signalling('freeze', 'executor', 'attempt recorded, not sent'),
  signalling('freeze', 'executor', 'attempt sent, outcome not committed'),
  signalling('freeze', 'orchestrator', 'model answered, not committed'),
  signalling('freeze', 'registry', REFRESH_WINDOW),
  natsOutage('restart NATS'),
  natsOutage('restart NATS without its store', { wipe: true }),
  DATABASE_OUTAGE,
  disturbance('duplicate'),
  disturbance('reorder'),
  misbehaviour('endpoint hangs', 'endpoint', { hang: 6 }),
  misbehaviour('endpoint drops', 'endpoint', { drop: 6 }),
  // Three, because a turn asks four times before it fails.
  misbehaviour('model fails', 'model', { drop: 2, refuse: 1 }),
  misbehaviour('provider is slow', 'provider', { delay: 6 }),
  misbehaviour('provider fails', 'provider', { refuse: 2 }),
];

const LEADER_LOSSES = ['stream', 'consumer'].map(leaderLoss);

module.exports = { AIMED_KILLS, BROAD_FAULTS, FREEZES, LEADER_LOSSES };
