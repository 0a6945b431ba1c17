const { once } = require('node:events');
const { createServer } = require('node:http');
const { buffer } = require('node:stream/consumers');

const USAGE = { prompt_tokens: 80, completion_tokens: 12, total_tokens: 92 };

/**
 * Models and webhooks whose replies a scenario writes itself. They run in the benchmark's own process, so their
 * work on large bodies never delays the fakes of the plain turn.
 */
async function startScriptedServer(bench) {
  const handlers = [];
  const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
    // A sender that crashes or gives up leaves nothing to answer.
    const body = await buffer(request).catch(() => undefined);
    if (!body) return;
    const reply = await handlers[request.url.split(/[/?]/)[1]](body);
    if (reply.status) return void response.writeHead(reply.status).end();
    const type = reply.startsWith('data:') ? 'text/event-stream' : 'application/json';
    response.writeHead(200, { 'content-type': type }).end(reply);
  });
  await once(server.listen({ host: '127.0.0.1', port: 0, backlog: 8192 }), 'listening');
  bench.atEnd(() => server.close().closeAllConnections());
  return {
    /** Gives a URL whose every request is answered with the text, or the `{status}`, that `handler(body)` gives. */
    urlOf: (handler) => `http://127.0.0.1:${server.address().port}/${handlers.push(handler) - 1}`,
  };
}

function completion(message, finish_reason) {
  const choices = [{ index: 0, message: { role: 'assistant', ...message }, finish_reason }];
  return JSON.stringify({ id: 'chatcmpl-1', object: 'chat.completion', choices, usage: USAGE });
}

const textReply = (content) => completion({ content }, 'stop');

/** A streamed answer with one event for each of `deltas`. */
function streamedTextReply(deltas) {
  const event = (choice) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`;
  const events = deltas.map((content) => event({ delta: { content } }));
  return `${events.join('')}${event({ delta: {}, finish_reason: 'stop' })}data: [DONE]\n\n`;
}

/** Each call is a `{name, arguments}`, with its arguments as text. */
function toolCallReply(calls) {
  const tool_calls = calls.map((call, index) => ({ id: `call_${index}`, type: 'function', function: call }));
  return completion({ content: null, tool_calls }, 'tool_calls');
}

/** A model that calls a tool `count` times in one reply, and answers once it sees a result. */
function callingModel(name, count = 1, argumentsOf = (index) => `{"n":${index}}`) {
  const calls = toolCallReply(
    Array.from({ length: count }, (_, index) => ({ name, arguments: argumentsOf(index) })),
  );
  return (body) => (body.includes('"role":"tool"') ? textReply('Done.') : calls);
}

module.exports = { callingModel, startScriptedServer, streamedTextReply, textReply, toolCallReply };
