const { setTimeout: sleep } = require('node:timers/promises');

const plan =
  (...steps) =>
  (visitor) =>
    visitor.turn(steps);

/** A booking during which the visitor does something else. */
function disturbed(expected, act) {
  return (visitor) => {
    const meanwhile = (turn) => sleep(visitor.random.below(400)).then(() => act(visitor, turn));
    return visitor.turn([['book', 'look_up']], { ...expected, meanwhile });
  };
}

/** One refund, asked for under new Idempotency-Keys: twice at once, by a turn, and again afterwards. */
async function impatientRefund(visitor) {
  const options = { intent: visitor.nextRef() };
  const ask = () => visitor.call('refund', options);
  await allOf([ask(), ask(), visitor.turn([['refund']], options)]);
  await ask();
}

/** A run that waits and loops, resumed until it has succeeded. One without budget never would. */
async function collect(visitor) {
  if (visitor.tenant.name === 'capped') return;
  let run = await visitor.run('collect', { items: [0, 1, 2, 3] });
  while (run.status !== 'succeeded') run = await visitor.resume(run);
}

/** What a visitor may do next, and how often. */
const EPISODES = {
  talk: [2, plan()],
  lookUp: [3, plan(['look_up'])],
  book: [4, plan(['book'])],
  parallelCalls: [2, plan(['look_up', 'book', 'book'])],
  twoSteps: [1, plan(['look_up'], ['book'])],
  template: [2, plan(['confirm'])],
  generatedSpeech: [1, plan(['quote'])],
  transition: [1, plan(['transition_to'], ['book'])],
  handOff: [1, plan(['handoff_to'], ['look_up'])],
  background: [1, plan(['report'])],
  workflowAsTool: [1, plan(['run_trip'])],
  workflowRun: [1, (visitor) => visitor.run('trip')],
  resumedLoop: [2, collect],
  approval: [2, (visitor) => visitor.turn([['pay']], { interruptible: true })],
  interruption: [
    1,
    disturbed({ interruptible: true }, (visitor) => visitor.turn([['book']], { interrupt: true })),
  ],
  cancellation: [
    2,
    disturbed({ cancelled: true }, ({ api }, { id }) => api.post(`/v1/turns/${id}/cancel`, {})),
  ],
  queuedTurns: [
    1,
    (visitor) => allOf([['book'], ['look_up'], ['confirm']].map((step) => visitor.turn([step]))),
  ],
  impatientClient: [1, impatientRefund],
  loopingModel: [
    1,
    (visitor) => visitor.turn([['refund', 'refund'], ['refund']], { intent: visitor.nextRef() }),
  ],
  loneCall: [3, (visitor) => visitor.call(visitor.random.pick(['look_up', 'book', 'book', 'pay']))],
  cancelledCall: [1, (visitor) => visitor.call(visitor.random.pick(['book', 'pay']), { cancelled: true })],
};

/** A turn that waits for a person gives way to the follow-up of a background call. */
const mailPlan =
  (...steps) =>
  (visitor) =>
    visitor.turn(steps, { interruptible: true });

/** Those of a user, which need their connection. */
const MAIL_EPISODES = {
  readMail: [4, mailPlan(['read_mail'])],
  sendMail: [4, mailPlan(['send_mail'])],
  parallelMail: [4, mailPlan(['read_mail', 'read_mail', 'send_mail'])],
  approvedMail: [2, mailPlan(['send_offer'])],
  mailWorkflowAsTool: [2, mailPlan(['run_reply'])],
  mailWorkflowRun: [2, (visitor) => visitor.run('reply')],
  loneMail: [6, (visitor) => visitor.call(visitor.random.pick(['read_mail', 'send_mail', 'send_offer']))],
  cancelledMail: [1, (visitor) => visitor.call('send_mail', { cancelled: true })],
};

function pickEpisode({ user, tenant, random }) {
  const episodes = user && tenant.name !== 'capped' ? { ...EPISODES, ...MAIL_EPISODES } : EPISODES;
  const weights = Object.fromEntries(Object.entries(episodes).map(([name, [weight]]) => [name, weight]));
  return episodes[random.weighted(weights)][1];
}

/** Unlike `Promise.all`, it leaves nothing running when it fails. */
async function allOf(work) {
  const failure = (await Promise.allSettled(work)).find(({ status }) => status === 'rejected');
  if (failure) throw failure.reason;
}

async function converse(visitor) {
  for (let left = 1 + visitor.random.below(4); left > 0; left--) {
    await pickEpisode(visitor)(visitor);
  }
}

/** A conversation from its opening to its last turn, in one visit of five with a second client following it. */
async function visit(visitor) {
  const { api, name, random, tenant, user } = visitor;
  if (tenant.name === 'capped' || random.chance(0.8)) {
    await visitor.turn([[random.pick(['look_up', 'book'])]]);
    return converse(visitor);
  }
  visitor.conversationId = (await api.post('/v1/conversations', { agent: 'desk', user: user?.id }, name)).id;
  const hangUp = async () => {
    // While an interrupted call is in flight the model may only talk.
    while ((await visitor.turn([['end_call']])).stop_reason !== 'end_call');
  };
  return allOf([visitor.follow(({ name }) => name === 'conversation.ended'), converse(visitor).then(hangUp)]);
}

const checkMail = (visitor) => visitor.call('read_mail');

module.exports = { checkMail, visit };
