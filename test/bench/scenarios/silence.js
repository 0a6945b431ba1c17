const { setTimeout: sleep } = require('node:timers/promises');
const { FAKE_PUBLIC_URL, FakeTwilio } = require('#testing');
const { callingModel, startScriptedServer } = require('../fakes/scripted');
const { Toolbus } = require('../systems/toolbus');

const CALL_MS = 45_000;
const LETTER_MS = 70;
const FAREWELL = 'Thank you for calling us today. '.repeat(16);

const never = () => new Promise(() => {});

/** `proof` is among the words of a call that went as its case says. */
const CASES = [
  { name: 'A model that hangs', model: never, proof: 'for waiting' },
  { name: 'A model that answers 503', model: () => ({ status: 503 }), proof: 'went wrong' },
  { name: 'A tool that does not answer', proof: 'for waiting' },
  { name: 'An approver who does not decide', tool: { approval: true }, proof: 'approved first' },
  { name: 'Last words of 400 letters', model: farewellModel, tools: ['end_call'], proof: FAREWELL.trim() },
];

function farewellModel() {
  const call = { index: 0, id: 'call_0', type: 'function', function: { name: 'end_call', arguments: '{}' } };
  const choices = [
    { index: 0, delta: { content: FAREWELL, tool_calls: [call] }, finish_reason: 'tool_calls' },
  ];
  return `data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`;
}

/** Asks once, and then plays each text in real time until the call ends. Gives the longest silence. */
async function listenTo(call, reportsPlayback, proof) {
  const report = (name, value) => reportsPlayback && call.session.send({ type: 'info', name, value });
  const ended = call.session.ended.then(() => undefined);
  const texts = [];
  let longestMs = 0;
  call.say('Refund me.');
  for (;;) {
    const quietAt = performance.now();
    const text = await Promise.race([ended, call.listen()]);
    longestMs = Math.max(longestMs, performance.now() - quietAt);
    if (text === undefined) break;
    report('agentSpeaking', 'on');
    const playedWhole = await Promise.race([
      ended,
      sleep(text.replace(/\P{L}/gu, '').length * LETTER_MS, true),
    ]);
    if (!playedWhole) break;
    texts.push(text);
    report('tokensPlayed', text);
    report('agentSpeaking', 'off');
  }
  if (!texts.join(' ').includes(proof))
    throw new Error(`A caller heard no "${proof}", but: ${texts.join(' ')}`);
  return longestMs;
}

/** Phone calls at the default settings, side by side, in each of which something keeps the caller waiting. */
async function silence(bench) {
  const toolbus = await Toolbus.start(bench, 'silence', { env: { TOOLBUS_PUBLIC_URL: FAKE_PUBLIC_URL } });
  const server = await startScriptedServer(bench);
  const twilio = new FakeTwilio([toolbus.url]);

  const tryCase = async ({ name, model = callingModel('refund'), tool, tools = ['refund'], proof }) => {
    const tenant = await toolbus.addScriptedTenant(server);
    await tenant.saveTool('refund', never, tool);
    await tenant.saveAgent({ tools }, model);
    const line = await tenant.put('/v1/phone-lines/main', { agent: 'agent', auth_token: twilio.authToken });
    const [reportedMs, unreportedMs] = await Promise.all(
      [true, false].map(async (reportsPlayback) => {
        // The fake's own reports would come before a text has been played.
        const call = await twilio.dial(line.voice_url, { reportsPlayback: false });
        const timer = setTimeout(() => void call.hangUp(), CALL_MS);
        return listenTo(call, reportsPlayback, proof).finally(() => clearTimeout(timer));
      }),
    );
    return { name, reportedMs, unreportedMs };
  };
  const rows = await Promise.all(CASES.map(tryCase));
  await twilio.stop();
  if (twilio.faults.length > 0) throw new Error(`The fake Twilio found: ${twilio.faults.join(' ')}`);
  return { silence: rows };
}

module.exports = { silence };
