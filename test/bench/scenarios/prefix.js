const { startScriptedServer, textReply, toolCallReply } = require('../fakes/scripted');
const { sum } = require('../statistics');
const { Toolbus } = require('../systems/toolbus');

const TURNS = 20;
const TOOLS = 20;
const PROMPT = `It is {system.now}. ${'You help the customers of a bookshop with their orders. '.repeat(10)}`;
const QUESTION = 'I bought these last week as a present and have heard nothing since. '.repeat(4);
const ANSWER = 'It left our warehouse on Monday, and should be with you by Friday. '.repeat(4);
/** The smaller two make Toolbus shorten results, and also leave out exchanges. */
const WINDOWS = [undefined, 12_000, 6000];
/** As much as Toolbus keeps free for a reply of the other APIs, in the smallest window. */
const CLAUDE_REPLY_TOKENS = 750;
/** Claude's default `max_tokens` takes half of this window, which leaves room for just one exchange. */
const CRAMPED = { provider: 'anthropic', context_tokens: 6000 };

const field = (description) => ({ type: 'string', description });
const TOOL = {
  description: 'Finds an order, with its items and how far its delivery has come.',
  parameters: {
    type: 'object',
    properties: { order: field("The order's number"), email: field("The customer's address") },
    required: ['order'],
  },
};

function resultOf(order) {
  const items = Array.from({ length: 20 }, (_, line) => ({
    line,
    title: 'A book about birds',
    state: 'sent',
  }));
  return JSON.stringify({ order, items });
}

/** A reply in each provider's form: a call where `call` is given, or else the answer. */
const REPLIES = {
  'openai-compatible': (call) => (call ? toolCallReply([call]) : textReply(ANSWER)),
  openai(call) {
    const item = call
      ? { type: 'function_call', call_id: 'call', ...call }
      : { type: 'message', content: [{ type: 'output_text', text: ANSWER }] };
    return JSON.stringify({ status: 'completed', output: [item] });
  },
  anthropic(call) {
    const block = call
      ? { type: 'tool_use', id: 'call', name: call.name, input: JSON.parse(call.arguments) }
      : { type: 'text', text: ANSWER };
    return JSON.stringify({ content: [block], stop_reason: call ? 'tool_use' : 'end_turn' });
  },
};

function sharedBytes(previous, next) {
  const differs = next.findIndex((byte, index) => byte !== previous[index]);
  return differs < 0 ? next.length : differs;
}

/** The share of these requests' bytes that the request before each also began with. */
function repeatedShare(requests, from) {
  const counted = requests.slice(from);
  const shared = counted.map((body, index) => sharedBytes(requests[from + index - 1] ?? [], body));
  return sum(shared) / sum(counted.map(({ length }) => length));
}

async function converse(toolbus, server, settings) {
  const { provider, context_tokens } = settings;
  const tenant = await toolbus.addScriptedTenant(server);
  const tools = Array.from({ length: TOOLS }, (_, index) => `find_order_${index}`);
  for (const name of tools) await tenant.saveTool(name, (body) => resultOf(JSON.parse(body).order), TOOL);
  const requests = [];
  const model = (body) => {
    const index = requests.push(body) - 1;
    const call = { name: tools[(index / 2) % TOOLS], arguments: `{"order":"A${index}"}` };
    return REPLIES[provider](index % 2 === 0 && call);
  };
  await tenant.saveAgent({ prompt: PROMPT, tools }, model, settings);
  const { id: conversation_id } = await tenant.post('/v1/conversations', { agent: 'agent' });
  for (let turn = 0; turn < TURNS; turn++)
    await tenant.run('/v1/turns', { conversation_id, input: `${QUESTION}Where is order A${turn * 2}?` });

  const firstTrimmed = requests.findIndex((body) => body.includes('left out'));
  if (firstTrimmed < 0 !== (context_tokens === undefined))
    throw new Error(`The history was ${firstTrimmed < 0 ? 'not ' : ''}trimmed at ${context_tokens} tokens.`);
  return {
    provider,
    context_tokens,
    all: repeatedShare(requests, 0),
    trimmed: firstTrimmed < 0 ? undefined : repeatedShare(requests, firstTrimmed),
    trimmedRequests: firstTrimmed < 0 ? 0 : requests.length - firstTrimmed,
    dropsExchanges: !requests.at(-1).includes('Where is order A0?'),
  };
}

/** How much of each request to a model a provider could read from its cache. */
async function prefix(bench) {
  const toolbus = await Toolbus.start(bench, 'prefix');
  const server = await startScriptedServer(bench);
  const results = [];
  for (const provider of Object.keys(REPLIES)) {
    const options = provider === 'anthropic' ? { max_tokens: CLAUDE_REPLY_TOKENS } : {};
    for (const context_tokens of WINDOWS)
      results.push(await converse(toolbus, server, { provider, context_tokens, options }));
  }
  results.push({ ...(await converse(toolbus, server, CRAMPED)), isCramped: true });
  return { prefix: results };
}

module.exports = { prefix };
