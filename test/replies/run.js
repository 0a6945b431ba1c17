// Serves recorded provider replies on loopback and reads each through the real provider.
const assert = require('node:assert/strict');
const { existsSync } = require('node:fs');
const { join, resolve } = require('node:path');
const { setImmediate: nextTurn } = require('node:timers/promises');
const { bootstrap } = require('../../scripts/bootstrap');
const { say } = require('../../scripts/bootstrap/project');
const { recordingsIn, SOURCES } = require('./recordings');

const PIECE_BYTES = 7;

const DELIVERIES = {
  'at once': (body, response) => response.end(body),
  'in small pieces with CRLF': async (body, response) => {
    const bytes = Buffer.from(body.replaceAll('\n', '\r\n'));
    for (let start = 0; start < bytes.length; start += PIECE_BYTES) {
      response.write(bytes.subarray(start, start + PIECE_BYTES));
      await nextTurn();
    }
    response.end();
  },
};

async function read({ provider, type, body }, deliver) {
  const { Egress } = require('#egress');
  const { fakeEndpoint } = require('#testing');
  const { callsIn, textOfParts } = require('../../dist/services/orchestrator/src/messages/message');
  const { generate } = require('../../dist/services/orchestrator/src/providers');
  const egress = new Egress({ allow: ['127.0.0.1'] });
  const server = await fakeEndpoint(async (_request, response) => {
    await deliver(body, response.writeHead(200, { 'content-type': type }));
  });
  let streamed = '';
  const request = {
    model: { provider, model: 'recorded', base_url: server.url },
    system: '',
    messages: [{ role: 'user', parts: [{ type: 'text', text: 'Hello' }] }],
    tools: [],
    position: 0,
    signal: AbortSignal.timeout(60_000),
    onText: (text) => (streamed += text),
  };
  const { reply, failure } = await generate(request, egress).finally(() =>
    Promise.all([egress.close(), server.stop()]),
  );
  assert.ok(reply, failure?.message);
  const text = textOfParts(reply.parts);
  assert.equal(streamed, text);
  const calls = callsIn(reply.parts).map(({ name, argumentsText }) => ({
    name,
    arguments: JSON.parse(argumentsText),
  }));
  return { text, calls, usage: reply.usage };
}

async function check(recording) {
  const { name, expected } = recording;
  for (const [way, deliver] of Object.entries(DELIVERIES)) {
    try {
      assert.notEqual(expected.calls.length, 0, 'Every recording should hold a call.');
      assert.deepEqual(await read(recording, deliver), expected);
    } catch (error) {
      console.log(`FAIL ${name}, sent ${way}\n${error.message}`);
      return false;
    }
  }
  console.log(`ok   ${name}: ${expected.calls.map((call) => call.name).join(', ')}`);
  return true;
}

async function main(argument) {
  const folder = argument && resolve(process.env.INIT_CWD ?? '.', argument);
  const sources = SOURCES.map(([source]) => source);
  if (!folder || !sources.every((source) => existsSync(join(folder, source)))) {
    say(`Usage: npm run test:replies -- <folder>\nThe folder must hold ${sources.join(', ')}.`);
    process.exit(2);
  }
  await bootstrap();
  const recordings = recordingsIn(folder);
  let passed = 0;
  for (const recording of recordings) if (await check(recording)) passed++;
  console.log(`${passed} of ${recordings.length} recorded replies were read correctly.`);
  process.exitCode = passed === recordings.length ? 0 : 1;
}

main(process.argv[2]);
