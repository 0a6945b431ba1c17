// The model, the tools' endpoint and the OAuth provider. Each keeps its own record of what it was sent.
const { setTimeout: sleep } = require('node:timers/promises');
const { fakeEndpoint, fakeModel } = require('#testing');
const { randomOf } = require('../random');
const { RESUMED_TOOL, TOOLS } = require('./definitions');
const { createFaultQueue } = require('./fault-queue');
const { startProvider } = require('./provider');

const IN_DOUBT = /^The outcome of this call is unknown/;
const UNRECORDED = { record: false };

async function startEndpoint(seed, provider) {
  const requests = [];
  const faultQueue = createFaultQueue();
  const refused = new Set();
  const usualBehaviour = (tool, ref, random) => {
    if (TOOLS[tool].idempotent && random.chance(0.03)) return 'fail';
    if (tool !== RESUMED_TOOL || refused.has(ref) || !random.chance(0.25)) return 'answer';
    refused.add(ref);
    return 'refuse';
  };
  const server = await fakeEndpoint(async ({ path, headers, body: { ref }, index }) => {
    const tool = path.slice(1);
    const random = randomOf(seed, ref, index);
    const { authorization } = headers;
    // Some tokens end before their time, so that calls meet a 401 without any fault.
    if (authorization && random.chance(0.03)) provider.revokeAccessToken(authorization);
    const behaviour =
      authorization && !provider.isValid(authorization)
        ? 'unauthorized'
        : (faultQueue.take() ?? usualBehaviour(tool, ref, random));
    const request = {
      key: headers['idempotency-key'],
      tool,
      ref,
      behaviour,
      token: authorization && (provider.describe(authorization) ?? { account: 'an unknown account' }),
      receipt: `receipt-${index}.`,
      at: Date.now(),
    };
    requests.push(request);
    if (behaviour === 'unauthorized') return { status: 401 };
    if (behaviour === 'hang') return undefined;
    await sleep(random.below(400));
    request.answeredAt = Date.now();
    if (behaviour === 'refuse') return { status: 402 };
    if (behaviour === 'fail') return { status: 500 };
    return { drop: behaviour === 'drop', body: { receipt: request.receipt } };
  }, UNRECORDED);
  return { url: server.url, stop: server.stop, requests, faultQueue };
}

const isOneBooking = ({ steps }) => steps.flat().length === 1 && steps[0][0].tool === 'book';

function planIn(messages) {
  const lastLine = messages
    .findLast(({ role }) => role === 'user')
    .content.split('\n')
    .at(-1);
  return lastLine.startsWith('{"ref"') ? JSON.parse(lastLine) : undefined;
}

/**
 * A user's message is a plan: `{ref, steps}`, where a step lists `{tool, ref}`. The model takes the first step that
 * the history lacks, so whatever Toolbus forgets or repeats shows at the endpoint. Told that its one call is
 * in doubt, it asks for that again.
 */
function follow({ messages, tools = [], tool_choice: choice }) {
  const plan = planIn(messages);
  if (!plan) return { text: 'Very well.' };
  const since = messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);
  const taken = since.filter((message) => message.tool_calls).length;
  const insists =
    isOneBooking(plan) && taken === 1 && choice !== 'none' && IN_DOUBT.test(since.at(-1).content);
  const step = plan.steps[insists ? 0 : taken];
  if (!step) {
    const receipts = since.flatMap(({ content }) => content?.match(/receipt-\d+\./g) ?? []);
    return { text: ['Done', plan.ref, ...receipts].join(' ') };
  }
  if (choice === 'none' || tools.length === 0) return { text: `Later ${plan.ref}` };
  const offered = (start) => tools.find((tool) => tool.function.name.startsWith(start)).function.name;
  return { calls: step.map(({ tool, ref }) => ({ name: offered(tool), arguments: { ref } })) };
}

async function startModel(seed) {
  /** By tenant: the requests that it began to answer. */
  const answered = {};
  /** The `ref` of the plan in each of those that had one. */
  const plans = [];
  const faultQueue = createFaultQueue();
  const server = await fakeModel((request, index) => {
    const behaviour = faultQueue.take();
    if (behaviour === 'refuse') return { error: { status: 503 } };
    answered[request.model] = (answered[request.model] ?? 0) + 1;
    const plan = planIn(request.messages);
    if (plan) plans.push(plan.ref);
    const hold = { wait: () => sleep(randomOf(seed, index).below(200)) };
    return { ...follow(request), hold, drop: behaviour === 'drop' };
  }, UNRECORDED);
  return { url: server.url, stop: server.stop, refusals: server.refusals, answered, plans, faultQueue };
}

async function startOutside(seed) {
  const provider = await startProvider();
  const [model, endpoint] = [await startModel(seed), await startEndpoint(seed, provider.server)];
  return {
    model,
    endpoint,
    provider,
    /** Their part of the evidence. */
    records: () => ({
      requests: endpoint.requests,
      refreshes: provider.refreshes,
      modelAnswers: model.answered,
      plannedAnswers: model.plans,
      modelRefusals: model.refusals,
    }),
    stop: () => Promise.all([model.stop(), endpoint.stop(), provider.stop()]),
  };
}

module.exports = { startOutside };
