const { hasCallEnded } = require('#contracts');
const { fakeEndpoint, gate, until } = require('#testing');
const { MODEL, SLOWEST_MS } = require('../llama-server');

const SERVER_FAILURES = new Set(['model_unavailable', 'model_error', 'model_incomplete']);

/**
 * Runs a question as a turn, and gives the first call that reaches the webhook. With a `pool` of functions, the agent
 * must find the question's own among them.
 */
async function firstDeliveredCall(
  toolbus,
  { baseUrl, options, maxSteps, repair, examplesOf, pool },
  question,
) {
  // The webhook answers only once the turn is cancelled, so that no time goes on the model's next reply.
  const cancelled = gate();
  const webhook = await fakeEndpoint(() => cancelled.wait().then(() => ({ body: {} })));
  try {
    const api = await toolbus.tenant();
    const model = { provider: 'openai-compatible', model: MODEL, base_url: baseUrl, options, repair };
    await api.put('/v1/models/small', model);
    // Questions define one name in different ways, and the answer is scored by the question's own.
    const byName = new Map([...(pool ?? []), ...question.functions].map((tool) => [tool.name, tool]));
    const tools = [...byName.values()].map((tool) => ({
      name: tool.name,
      description: tool.description,
      parameters: tool.parameters,
      examples: examplesOf?.(question, tool),
      target: { type: 'webhook', url: `${webhook.url}/${tool.name}` },
    }));
    await api.post('/v1/import', { bundle: { format: 1, tools } });
    const textOf = (wanted) => question.messages.find(({ role }) => role === wanted)?.content;
    await api.put('/v1/agents/asked', {
      model: 'small',
      prompt: textOf('system'),
      tools: pool ? [{ match: '*', search: true }] : [...byName.keys()],
      max_steps: maxSteps,
    });

    const { id } = await api.post('/v1/turns', { agent: 'asked', input: textOf('user'), wait: false });
    const outcome = async () => {
      const turn = await api.get(`/v1/turns/${id}`);
      const delivered = deliveryOfFirstCall(turn, webhook.requests);
      return (delivered || turn.finished_at) && { turn, delivered };
    };
    const { turn, delivered } = await until('a call or the end of the turn', outcome, SLOWEST_MS);
    if (!delivered) return void assertModelWasReached(turn);
    await api.post(`/v1/turns/${id}/cancel`);
    return { tool: delivered.path.slice(1), arguments: JSON.parse(delivered.text) };
  } finally {
    cancelled.open();
    await webhook.stop();
  }
}

/** The calls of one reply are sent side by side. The model's order decides, as it does in the bare loop. */
function deliveryOfFirstCall({ calls }, requests) {
  const first = calls.find(({ status }) => !hasCallEnded(status));
  return first && requests.find(({ headers }) => headers['webhook-id'] === first.id);
}

/** A server's failure says nothing about the model's answers, and must not pass as a miss. */
function assertModelWasReached({ error }) {
  if (SERVER_FAILURES.has(error?.code)) throw new Error(error.message);
}

module.exports = { firstDeliveredCall };
