const { setTimeout: sleep } = require('node:timers/promises');
const { callingModel, startScriptedServer } = require('../fakes/scripted');
const { Toolbus } = require('../systems/toolbus');

const CLIENTS = 32;
const HEALTHY_MS = 5000;
/** Long enough for the first model to be tried again and found well. */
const RECOVERY_MS = 20_000;

/** A model that answers 503 for a while, under load, with a fallback. */
async function outage(bench) {
  const toolbus = await Toolbus.start(bench, 'outage');
  const server = await startScriptedServer(bench);
  const tenant = await toolbus.addScriptedTenant(server);
  const figures = {
    outageMs: bench.sizes.outageMs,
    turns: 0,
    failed: 0,
    byFallback: 0,
    refused: 0,
    webhooks: 0,
  };
  let isDown = false;
  let isOver = false;
  let lastModel;

  await tenant.saveTool('refund', () => JSON.stringify({ refund: ++figures.webhooks }));
  const healthy = callingModel('refund');
  const base_url = server.urlOf(healthy);
  await tenant.put('/v1/models/spare', { provider: 'openai-compatible', model: 'spare', base_url });
  const failing = (body) => {
    if (!isDown) return healthy(body);
    figures.refused++;
    return { status: 503 };
  };
  await tenant.saveAgent({ tools: ['refund'] }, failing, { fallbacks: ['spare'] });

  const client = async () => {
    while (!isOver) {
      const { status, model } = await tenant.post('/v1/turns', { agent: 'agent', input: 'Refund me.' });
      figures.turns++;
      if (status !== 'completed') figures.failed++;
      if (model === 'spare') figures.byFallback++;
      lastModel = model;
    }
  };
  const timeline = async () => {
    await sleep(HEALTHY_MS);
    isDown = true;
    await sleep(figures.outageMs);
    isDown = false;
    await sleep(RECOVERY_MS);
    isOver = true;
  };
  await Promise.all([timeline(), ...Array.from({ length: CLIENTS }, client)]);
  return { outage: { ...figures, hasReturned: lastModel === 'scripted' } };
}

module.exports = { outage };
