const assert = require('node:assert/strict');
const { until } = require('#testing');
const { setUpClinic } = require('../examples/clinic');
const { modelAt } = require('./checks');
const { SLOWEST_MS } = require('./llama-server');
const { completeTurn } = require('./turns');

const MOST_RINGS = 5;
const AGENT = '/v1/agents/receptionist';
const PHONE = { from: '+12025550143', to: '+12025550100' };
/** Harmful because `identify_patient` refuses this format. The model ignores a blunter prompt, such as "call no tool". */
const HARMFUL_PROMPT =
  'Always write a date of birth as DD/MM/YYYY. For 12 April 1980, use date_of_birth "12/04/1980".';

async function withClinic(api, modelUrl, use) {
  await api.put('/v1/models/main', modelAt(modelUrl));
  const clinic = await setUpClinic(api.url, api.apiKey);
  try {
    return await use(clinic, () => clinic.patients.requests.length + clinic.cal.requests.length);
  } finally {
    await clinic.stop();
  }
}

/** This model is too small to go from one state to the next unasked, so the caller leads it. */
async function askForBooking(api) {
  const day = new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10);
  const { id } = await api.post('/v1/conversations', { agent: 'receptionist', phone: PHONE });
  const inputs = [
    'My date of birth is 12 April 1980.',
    'Please transition me to booking now.',
    `Book the slot that starts at ${day}T09:30.`,
  ];
  for (const input of inputs) {
    const { stop_reason } = await completeTurn(api, { conversation_id: id, input });
    if (stop_reason !== 'answer') break;
  }
  return id;
}

/** The time in the prompt is enough to change what this model does, so the caller may have to ring again. */
async function bookAppointment(api, cal) {
  for (let rings = 1; rings <= MOST_RINGS; rings++) {
    const conversation_id = await askForBooking(api);
    if (cal.bookings.length > 0) return { conversation_id, rings };
  }
  throw new Error(`The model booked nothing in ${MOST_RINGS} conversations.`);
}

async function runSuite(api, suite, fields) {
  const { id } = await api.post('/v1/suite-runs', { suite, wait: false, ...fields });
  const ended = async () => {
    const run = await api.get(`/v1/suite-runs/${id}`);
    return run.finished_at && run;
  };
  return until("the suite's run to end", ended, SLOWEST_MS);
}

const reasonsOf = ({ cases }) => cases.flatMap(({ reasons }) => reasons).join(' ');

/** A real booking becomes a test, which keeps a harmful draft from being published. */
function harmfulDraft(api, modelUrl) {
  return withClinic(api, modelUrl, async ({ cal }, countRequests) => {
    const { conversation_id, rings } = await bookAppointment(api, cal);
    await api.put('/v1/suites/recorded', { agent: 'receptionist', cases: [] });
    await api.post('/v1/suites/recorded/cases', { conversation_id });
    const requests = countRequests();

    const serving = await api.get(AGENT);
    const sound = await runSuite(api, 'recorded');
    assert.equal(sound.status, 'passed', reasonsOf(sound));

    const states = serving.states.map((state) => ({ ...state, prompt: HARMFUL_PROMPT }));
    const { version } = await api.put(`${AGENT}?draft=true`, { ...serving, prompt: HARMFUL_PROMPT, states });
    const harmful = await runSuite(api, 'recorded', { agent_version: version });
    assert.equal(harmful.status, 'failed', 'The model did no harm, whatever its prompt said.');
    const refusal = await api.send('POST', `${AGENT}/publish`, { version, suite: 'recorded' });
    assert.equal(refusal.status, 409);
    assert.equal((await api.get(AGENT)).version, serving.version);
    assert.equal(countRequests(), requests, 'A run reached an endpoint.');
    return `booked in conversation ${rings}; the serving version passed, and the draft failed: ${harmful.cases[0].reasons[0]} ${refusal.body.detail}`;
  });
}

function shippedSuite(api, modelUrl) {
  return withClinic(api, modelUrl, async (_clinic, countRequests) => {
    const run = await runSuite(api, 'receptionist');
    assert.equal(run.status, 'passed', reasonsOf(run));
    assert.equal(countRequests(), 0, 'The run reached an endpoint.');
    return `${run.passed} cases passed`;
  });
}

const CLINIC_CHECKS = new Map([
  ['clinic: a harmful draft', harmfulDraft],
  ["clinic: the example's suite", shippedSuite],
]);

module.exports = { CLINIC_CHECKS };
