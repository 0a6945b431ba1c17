const assert = require('node:assert/strict');
const { fakeEndpoint } = require('#testing');
const { forward } = require('./forward');
const { MODEL } = require('./llama-server');
const { askWeather, completeTurn } = require('./turns');

const WINDOW_TOKENS = 768;

/** llama.cpp serves all three APIs. Each has its own name for the limit on a reply. */
const TOKEN_LIMITS = {
  'openai-compatible': 'max_tokens',
  openai: 'max_output_tokens',
  anthropic: 'max_tokens',
};
const PROVIDERS = Object.keys(TOKEN_LIMITS);

const READING = {
  type: 'object',
  properties: { city: { type: 'string' }, degrees: { type: 'integer' } },
  required: ['city', 'degrees'],
  additionalProperties: false,
};

function modelAt(url, provider = 'openai-compatible', maxTokens = 60) {
  const options = { temperature: 0, [TOKEN_LIMITS[provider]]: maxTokens };
  return { provider, model: MODEL, base_url: `${url}/v1`, options };
}

async function withEndpoint(answer, use) {
  const endpoint = await fakeEndpoint(answer);
  try {
    return await use(endpoint);
  } finally {
    await endpoint.stop();
  }
}

async function createChatAgent(api, model) {
  await api.put('/v1/models/main', model);
  await api.put('/v1/agents/chat', { model: 'main', prompt: 'Answer briefly.' });
}

async function toolTurn(api, url, provider) {
  await api.put('/v1/models/main', modelAt(url, provider));
  return (await askWeather(api, 'Oslo')).story;
}

async function outputSchema(api, url, provider) {
  await createChatAgent(api, modelAt(url, provider));
  const input = 'It is 17 degrees in Lima. Report the city and the degrees.';
  const turn = await completeTurn(api, { agent: 'chat', input, output_schema: READING });
  assert.deepEqual(turn.data, { city: 'Lima', degrees: 17 });
  return `${JSON.stringify(turn.data)} in ${turn.usage.model_calls} model calls`;
}

async function outputSchemaAfterCall(api, url, provider) {
  await api.put('/v1/models/main', modelAt(url, provider));
  const { turn, degrees, story } = await askWeather(api, 'Cairo', { output_schema: READING });
  assert.deepEqual(turn.data, { city: 'Cairo', degrees });
  return `${story}, in ${turn.usage.model_calls} model calls`;
}

async function cutOffReply(api, url, provider) {
  await createChatAgent(api, modelAt(url, provider, 4));
  const turn = await completeTurn(api, { agent: 'chat', input: 'Tell me the history of Rome.' });
  assert.equal(turn.stop_reason, 'length');
  return `stopped after ${JSON.stringify(turn.output)}`;
}

/** The model has no `context_tokens`, so only the server's refusal tells Toolbus of the window. */
function historyPastWindow(api, url, provider) {
  let refusals = 0;
  const countRefusals = async (request) => {
    const reply = await forward(request, url);
    if (reply.status === 400) refusals++;
    return reply;
  };
  return withEndpoint(countRefusals, async (proxy) => {
    await createChatAgent(api, modelAt(proxy.url, provider, 30));
    const filler = 'The ferry left on time and the sea was calm. '.repeat(WINDOW_TOKENS / 32);
    let turn;
    for (const code of [4172, 9035, 6628, 7391]) {
      const where = turn ? { conversation_id: turn.conversation_id } : { agent: 'chat' };
      turn = await completeTurn(api, {
        ...where,
        input: `${filler}My code is now ${code}. What is my code?`,
      });
      assert.match(turn.output, new RegExp(String(code)));
    }
    assert.ok(refusals > 0, 'The history never passed the window.');
    return `answered 4 turns; the server refused ${refusals} of ${proxy.requests.length} requests`;
  });
}

function fallBack(api, url, primaryAnswer) {
  return withEndpoint(primaryAnswer, async (primary) => {
    await api.put('/v1/models/spare', modelAt(url));
    await api.put('/v1/models/main', { ...modelAt(primary.url, 'anthropic'), fallbacks: ['spare'] });
    const { turn, story } = await askWeather(api, 'Quito');
    assert.equal(turn.model, 'spare');
    assert.deepEqual([...new Set(turn.skipped_models.map(({ model }) => model))], ['main']);
    return { story, primaryRequests: primary.requests };
  });
}

async function deadPrimary(api, url) {
  return (await fallBack(api, url, { drop: true })).story;
}

/** The call is made through Anthropic's API, and the answer through Chat Completions. */
async function primaryFailingInMidTurn(api, url) {
  const failAfterOne = (request) => (request.index === 0 ? forward(request, url) : { status: 503 });
  const { story, primaryRequests } = await fallBack(api, url, failAfterOne);
  assert.match(primaryRequests[1].text, /tool_result/);
  return story;
}

function through(providers, name, check) {
  return providers.map((provider) => [`${name}, ${provider}`, (api, url) => check(api, url, provider)]);
}

/** Each takes a new tenant and the server's URL, and gives what happened. */
const CHECKS = new Map([
  ...through(PROVIDERS, 'tool turn', toolTurn),
  ['fallback from a dead primary', deadPrimary],
  ['fallback in mid-turn', primaryFailingInMidTurn],
  ...through(PROVIDERS, 'output schema', outputSchema),
  // Only here does llama.cpp enforce a schema. Unaided, this model does not keep to one after a call.
  ...through(['openai-compatible'], 'output schema after a call', outputSchemaAfterCall),
  // Its Responses API reports a cut-off reply as completed.
  ...through(['openai-compatible', 'anthropic'], 'cut-off reply', cutOffReply),
  ...through(PROVIDERS, 'history past the window', historyPastWindow),
]);

module.exports = { CHECKS, modelAt, WINDOW_TOKENS };
