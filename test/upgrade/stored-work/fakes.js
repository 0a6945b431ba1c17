// The models and the tools' endpoint. They outlive both versions of Toolbus, and record what each sends.
const { fakeEndpoint, fakeModel, gate } = require('#testing');

const HIDDEN_TOKEN = 'hidden-token-5f2c';

/** A user's message that tells the fake model which tools to call in each step. `ref` marks all that follows. */
const plan = (ref, ...steps) => JSON.stringify({ ref, steps });

/** Takes the first step of the plan that the history lacks, and then quotes the results. */
function followPlan({ messages }) {
  const asked = messages.findLastIndex(({ role }) => role === 'user');
  const input = messages[asked]?.content ?? '';
  // Messages that follow one another reach the model as one.
  const lastLine = input.split('\n').at(-1);
  if (!lastLine.startsWith('{"ref"')) return { text: `Noted: ${input}` };
  const { ref, steps } = JSON.parse(lastLine);
  const since = messages.slice(asked + 1);
  const step = steps[since.filter((message) => message.tool_calls).length];
  if (step) return { calls: step.map((name) => ({ name, arguments: { ref } })) };
  const results = since.filter(({ role }) => role === 'tool').map(({ content }) => content);
  return { text: ['Done', ref, ...results].join(' ') };
}

/** For each protocol: a stream that has reasoning, and either a call or an answer. */
const REASONING_STREAMS = {
  '/v1/chat/completions': (thought, call) => [
    { choices: [{ delta: { role: 'assistant', reasoning_content: thought } }] },
    {
      choices: [
        call
          ? { delta: { tool_calls: [{ index: 0, id: 'c', function: call }] }, finish_reason: 'tool_calls' }
          : { delta: { content: 'Done' }, finish_reason: 'stop' },
      ],
      usage: { prompt_tokens: 10, completion_tokens: 5 },
    },
  ],
  '/v1/responses': (thought, call) => {
    const output = [
      { type: 'reasoning', id: `rs_${thought}`, summary: [], encrypted_content: thought },
      call
        ? { type: 'function_call', call_id: 'c', ...call }
        : { type: 'message', phase: 'final_answer', content: [{ type: 'output_text', text: 'Done' }] },
    ];
    return [
      { type: 'response.completed', response: { output, usage: { input_tokens: 10, output_tokens: 5 } } },
    ];
  },
  '/v1/messages': (thought, call) => {
    const blocks = [
      { type: 'thinking', thinking: thought, signature: `signed-${thought}` },
      call
        ? { type: 'tool_use', id: 'c', name: call.name, input: JSON.parse(call.arguments) }
        : { type: 'text', text: 'Done' },
    ];
    return [
      { type: 'message_start', message: { content: [], usage: { input_tokens: 10, output_tokens: 5 } } },
      ...blocks.map((content_block, index) => ({ type: 'content_block_start', index, content_block })),
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' } },
      { type: 'message_stop' },
    ];
  },
};

function answerWithReasoning({ path, text, body }) {
  const hasCalled = text.includes('receipt-');
  const call = hasCalled ? undefined : { name: 'book', arguments: JSON.stringify({ ref: body.model }) };
  const events = REASONING_STREAMS[path](hasCalled ? 'second-thought' : 'first-thought', call);
  const lines = events.map(
    (event) => `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}`,
  );
  return { headers: { 'content-type': 'text/event-stream' }, body: `${lines.join('\n\n')}\n\n` };
}

async function startFakes() {
  /** Holds the model's reply to the input "Slow", and the tool `slow`, until the release has been killed. */
  const killed = gate();
  const model = await fakeModel((request) => ({
    ...followPlan(request),
    hold: request.messages.at(-1).content === 'Slow' ? killed : undefined,
  }));
  const reasoningModel = await fakeEndpoint(answerWithReasoning);
  const endpoint = await fakeEndpoint(async ({ path, body }) => {
    if (path === '/slow') await killed.wait();
    if (path === '/log_in') return { body: { user: 'Ada', token: HIDDEN_TOKEN } };
    return { body: { receipt: `receipt-${path.slice(1)}`, echo: body } };
  });
  return {
    killed,
    model,
    reasoningModel,
    endpoint,
    /** What the endpoint has received for one scenario, in order. */
    requestsFor: (ref) => endpoint.requests.filter(({ body }) => body?.ref === ref),
    stop: () => Promise.all([model, reasoningModel, endpoint].map((fake) => fake.stop())),
  };
}

module.exports = { HIDDEN_TOKEN, plan, startFakes };
