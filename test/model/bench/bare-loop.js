const { OpenAI } = require('openai');
const { MODEL, SLOWEST_MS } = require('../llama-server');

/** OpenAI's API allows no dot in a name, so the leaderboard writes an underscore. */
const wireName = (name) => name.replaceAll('.', '_');

/**
 * What a program without Toolbus does: it runs any call that it can read, and tells the model of one that it
 * cannot. Gives the first call that it would run.
 */
async function firstBareCall({ baseUrl, options, maxSteps }, { messages: given, functions }) {
  const client = new OpenAI({ baseURL: baseUrl, apiKey: 'none', timeout: SLOWEST_MS });
  const tools = functions.map(({ name, description, parameters }) => ({
    type: 'function',
    function: { name: wireName(name), description, parameters },
  }));
  const messages = [...given];
  for (let step = 0; step < maxSteps; step++) {
    const request = { model: MODEL, messages, tools, stream_options: { include_usage: true }, ...options };
    const { message } = (await client.chat.completions.stream(request).finalChatCompletion()).choices[0];
    const [call] = message.tool_calls ?? [];
    if (!call) return undefined;
    try {
      return readCall(call.function, functions);
    } catch (error) {
      // llama.cpp refuses a history with arguments that are no JSON.
      const echoed = { ...call, function: { name: call.function.name, arguments: '{}' } };
      messages.push(
        { role: 'assistant', content: message.content, tool_calls: [echoed] },
        { role: 'tool', tool_call_id: call.id, content: `Error: ${error.message}` },
      );
    }
  }
  return undefined;
}

function readCall(called, functions) {
  const tool = functions.find(({ name }) => wireName(name) === called.name);
  if (!tool) throw new Error(`There is no tool named ${called.name}.`);
  return { tool: tool.name, arguments: JSON.parse(called.arguments) };
}

module.exports = { firstBareCall };
