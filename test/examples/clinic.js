const { execFile, spawn } = require('node:child_process');
const { once } = require('node:events');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { fakeCal, fakeEndpoint, neutralEnv, PROJECT_ROOT } = require('#testing');

const EXAMPLE = join(PROJECT_ROOT, 'examples/clinic');
const PATIENTS_KEY = 'patients-key-5d1e';
const STAFF_NUMBER = '+12025550111';

/** The example's patient system, behind an endpoint that keeps the requests. */
async function startPatients() {
  const child = spawn(process.execPath, [join(EXAMPLE, 'patients.js')], {
    env: { PATIENTS_KEY, PATIENTS_PORT: '0' },
  });
  const url = /http\S+/.exec(String(await once(child.stdout, 'data')))[0];
  const endpoint = await fakeEndpoint(async ({ path, headers: { authorization }, text }) => {
    const reply = await fetch(url + path, { method: 'POST', headers: { authorization }, body: text });
    return { status: reply.status, body: await reply.json() };
  });
  const stop = async () => {
    child.kill();
    await endpoint.stop();
  };
  return { url: endpoint.url, requests: endpoint.requests, stop };
}

/** Runs the example's own set-up for a tenant that has the model `main`, with a fake Cal.com. */
async function setUpClinic(toolbusUrl, apiKey, twilioToken = 'unused') {
  const patients = await startPatients();
  // Such bookings leave their slot free, so a repeated request would show as a second one.
  const cal = await fakeCal({ timeZone: 'America/New_York', needsConfirmation: true });
  const stop = async () => void (await Promise.all([patients.stop(), cal.stop()]));
  const env = {
    ...neutralEnv(),
    TOOLBUS_URL: toolbusUrl,
    TOOLBUS_API_KEY: apiKey,
    TWILIO_AUTH_TOKEN: twilioToken,
    CAL_URL: cal.url,
    CAL_API_KEY: cal.apiKey,
    CAL_EVENT_TYPE_ID: String(cal.config.event_type_id),
    PATIENTS_URL: patients.url,
    PATIENTS_KEY,
    STAFF_NUMBER,
  };
  try {
    const { stdout } = await promisify(execFile)(process.execPath, [join(EXAMPLE, 'set-up.js')], { env });
    return { cal, patients, voiceUrl: /https:\S+/.exec(stdout)?.[0], stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

module.exports = { STAFF_NUMBER, setUpClinic };
