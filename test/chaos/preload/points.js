const PUBLISH = 'libs/bus/src/sending/bus#Bus.publish';
const REQUEST = 'libs/bus/src/sending/bus#Bus.request';
const HANDLE = 'libs/bus/src/receiving/handlers#Handlers.invoke';
const ACKNOWLEDGE = 'libs/bus/src/receiving/event-receiver#EventReceiver.acknowledge';
const SEND = 'libs/egress/src/egress#Egress.sendAndRead';
const COMMIT = 'services/orchestrator/src/storage/commit-changes#commitChanges';
const UPDATE_REPEATS = 'services/executor/src/repeats/repeats#Repeats.updateRepeatsOf';
const GENERATE = 'services/orchestrator/src/generation/model-calls#ModelCalls.make';
const REFRESH = 'services/registry/src/connections/refresher#Refresher.requestTokens';
const TIMERS = 'services/registry/src/schedules/schedule-timers#ScheduleTimers';
const WAKE = 'services/orchestrator/src/workflows/run-waker#RunWaker.wake';
const TIE = 'services/executor/src/resuming/resumed-calls#ResumedCalls.tie';

/** The provider has used up the old refresh token, and only this process has the new one. */
const REFRESH_WINDOW = 'token refreshed, not committed';

const about = (name) => (message) => message.subject.endsWith(`.${name}`);
const handling = (name) => (route) => about(name)(route.definition);
const isBooking = ({ url }) => String(url).endsWith('/book');
const commits = (matches) => (_database, batch) => batch.some(({ change }) => matches(change));
const sendsCall = commits(({ effects }) => effects.some(({ type }) => type === 'send_call'));
const endsItem = commits(({ items }) => items.length > 0);
const writesTurn = (how) => commits(({ turns }) => [...turns.values()].some((write) => write[how]));

/**
 * The gaps between receiving, committing, publishing, sending and acknowledging. Each is just `before` a function
 * is called, or just `after` it has succeeded, with arguments that satisfy `when`.
 */
const POINTS = {
  gateway: {
    'turn accepted, client not told': { after: REQUEST, when: about('turns.create') },
    'call accepted, client not told': { after: REQUEST, when: about('calls.create') },
  },
  registry: {
    [REFRESH_WINDOW]: { after: REFRESH },
    'due time claimed, not started': { after: `${TIMERS}.claim` },
    'scheduled run started, not recorded': { before: `${TIMERS}.release` },
  },
  orchestrator: {
    'turn received, not committed': { before: COMMIT, when: writesTurn('accepted') },
    'turn committed, gateway not told': { after: COMMIT, when: writesTurn('accepted') },
    'tokens reserved, model not asked': { after: REQUEST, when: about('budget.reserve') },
    'model answered, not committed': { after: GENERATE },
    'call committed, not published': { after: COMMIT, when: sendsCall },
    'call published': { after: PUBLISH },
    'result received, not committed': { before: HANDLE, when: handling('call.synthesized') },
    'result committed, not acknowledged': { before: ACKNOWLEDGE },
    'answer committed, not broadcast': { after: COMMIT, when: writesTurn('finished') },
    'wait over, not committed': { before: WAKE },
    'item committed, next not published': { after: COMMIT, when: endsItem },
    'resumed run committed, gateway not told': { after: HANDLE, when: handling('workflow_runs.resume') },
    'cancellation committed, call not withdrawn': { before: REQUEST, when: about('calls.withdraw') },
    'usage relayed, not deleted': { after: REQUEST, when: about('usage.record') },
  },
  executor: {
    'call received, not committed': { before: HANDLE, when: handling('call.requested') },
    'call committed, not acknowledged': { before: ACKNOWLEDGE },
    'standalone call committed, gateway not told': { after: HANDLE, when: handling('calls.create') },
    'approval committed, gateway not told': { after: HANDLE, when: handling('calls.approve') },
    'resumed call tied, not stored': { after: TIE },
    'budget reserved, attempt not recorded': { after: REQUEST, when: about('budget.reserve') },
    'attempt recorded, not sent': { before: SEND, when: isBooking },
    'attempt sent, outcome not committed': { after: SEND, when: isBooking },
    'outcome committed, not published': { before: PUBLISH },
    'outcome published': { after: PUBLISH },
    'outcome committed, repeats not told': { before: UPDATE_REPEATS },
    'usage relayed, not deleted': { after: REQUEST, when: about('usage.record') },
  },
  synthesizer: {
    'outcome received, not published': { before: PUBLISH },
    'result published, not acknowledged': { before: ACKNOWLEDGE },
  },
  billing: {
    'reservation committed, not confirmed': { after: HANDLE, when: handling('budget.reserve') },
    'usage committed, not confirmed': { after: HANDLE, when: handling('usage.record') },
  },
};

module.exports = { POINTS, REFRESH, REFRESH_WINDOW };
