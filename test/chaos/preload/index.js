// Loaded into each `toolbus serve <service>` with `--require`, so that the product holds no fault injection.
require('reflect-metadata');
const { watchPoints } = require('./aim');
const { disturbMessages } = require('./disturb');
const { hook } = require('./hook');
const { mailboxIn } = require('./mailbox');
const { noteRefreshes } = require('./refreshes');
const { SAFEGUARDS } = require('./safeguards');

const { CHAOS_DIRECTORY, CHAOS_SEED, CHAOS_WITHOUT } = process.env;
const service = process.argv.at(-1);
const mailbox = mailboxIn(CHAOS_DIRECTORY);
const orders = {};

mailbox.onOrder((order) => Object.assign(orders, order));
if (service === 'registry') noteRefreshes(mailbox);
watchPoints(service, orders, mailbox);
disturbMessages(service, orders, mailbox, CHAOS_SEED);

for (const [name, safeguard] of Object.entries(SAFEGUARDS)) {
  // Hooked in every run, so that a lost target is noticed in every run.
  if (safeguard.service === service)
    hook(safeguard.target, name === CHAOS_WITHOUT ? safeguard.wrapper : (proceed) => proceed());
}

// Says which process holds each attempt, so that only a fault in that process can excuse an `unknown`.
if (service === 'executor') {
  hook('services/executor/src/calls/transitions#startAttempt', (proceed) => {
    const call = proceed();
    mailbox.note('attempts', { callId: call.id, startedAt: call.progress.attempts.at(-1).started_at });
    return call;
  });
}
