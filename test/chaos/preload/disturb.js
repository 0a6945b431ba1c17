const { setTimeout: sleep } = require('node:timers/promises');
const { randomOf } = require('../random');
const { hook } = require('./hook');

const LONGEST_DELAY_MS = 1500;

/** Duplicates or delays the events, requests and broadcasts that this process sends, while `orders.disturb` lasts. */
function disturbMessages(service, orders, mailbox, seed) {
  const random = randomOf(seed, service);
  const disturb = (send, { awaitsReply }) => {
    const { id, how, until = 0 } = orders.disturb ?? {};
    if (Date.now() > until || random.chance(0.5)) return send();
    mailbox.note('disturbed', { id });
    const late = sleep(random.below(LONGEST_DELAY_MS)).then(() => send());
    late.catch(() => undefined);
    if (how === 'duplicate') return send();
    // The sender of a delayed event believes it stored, so that its next one overtakes it.
    return awaitsReply ? late : Promise.resolve();
  };
  hook('libs/bus/src/connection/streams#Streams.store', (send) => disturb(send, { awaitsReply: false }));
  hook('libs/bus/src/replicas/request-router#RequestRouter.request', (send) =>
    disturb(send, { awaitsReply: true }),
  );
  hook('libs/bus/src/connection/broker-connection#BrokerConnection.send', (send, [subject]) =>
    subject.includes('.live.') ? disturb(send, { awaitsReply: false }) : send(),
  );
}

module.exports = { disturbMessages };
