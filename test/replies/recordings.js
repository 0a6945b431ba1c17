// Works out what each recording says with plain JSON.parse, sharing no code with the providers.
const { readdirSync, readFileSync } = require('node:fs');
const { join } = require('node:path');

const SOURCES = [
  ['vercel-ai/openai-chat', 'openai-compatible'],
  ['vercel-ai/anthropic', 'anthropic'],
  ['openai-python', 'openai-compatible'],
];

const joined = (items, pick) => items.map((item) => pick(item) ?? '').join('');

function chatExpectation(payloads) {
  const messages = payloads.flatMap(({ choices }) => choices.map((choice) => choice.delta ?? choice.message));
  const fragments = messages.flatMap(({ tool_calls }) =>
    (tool_calls ?? []).map((call, n) => ({ index: n, ...call })),
  );
  const calls = [...new Set(fragments.map(({ index }) => index))].map((index) => {
    const own = fragments.filter((fragment) => fragment.index === index).map((fragment) => fragment.function);
    return {
      name: joined(own, (part) => part.name),
      arguments: JSON.parse(joined(own, (part) => part.arguments)),
    };
  });
  const usage = payloads.findLast((payload) => payload.usage)?.usage;
  const cached = usage?.prompt_tokens_details?.cached_tokens;
  return {
    text: joined(messages, (message) => message.content),
    calls,
    usage: usage && {
      input_tokens: usage.prompt_tokens,
      output_tokens: usage.total_tokens - usage.prompt_tokens,
      ...(cached > 0 && { cache_read_tokens: cached }),
    },
  };
}

function anthropicExpectation(payloads) {
  const blocks = payloads[0].content ?? payloads.flatMap((event) => event.content_block ?? []);
  const deltasOf = (block) => payloads.filter((event) => event.delta && blocks[event.index] === block);
  const usage = Object.assign({}, ...payloads.map((event) => event.usage ?? event.message?.usage));
  const calls = blocks.filter(({ type }) => type === 'tool_use');
  return {
    // Claude's older models think aloud before a call.
    text: joined(
      blocks,
      (block) => (block.text ?? '') + joined(deltasOf(block), ({ delta }) => delta.text),
    ).replace(/^<thinking>[^]*?<\/thinking>\s*/, ''),
    calls: calls.map((block) => {
      const streamed = joined(deltasOf(block), ({ delta }) => delta.partial_json);
      return { name: block.name, arguments: streamed ? JSON.parse(streamed) : block.input };
    }),
    usage: {
      input_tokens: usage.input_tokens + usage.cache_creation_input_tokens + usage.cache_read_input_tokens,
      output_tokens: usage.output_tokens,
      ...(usage.cache_read_input_tokens > 0 && { cache_read_tokens: usage.cache_read_input_tokens }),
      ...(usage.cache_creation_input_tokens > 0 && { cache_write_tokens: usage.cache_creation_input_tokens }),
    },
  };
}

/** The body as the server sent it, and the JSON values in it. */
function contentOf(file, text, provider) {
  if (file.endsWith('.json')) return { type: 'application/json', body: text, payloads: [JSON.parse(text)] };
  const lines = text.match(/\{.*\}/g);
  const payloads = lines.map((line) => JSON.parse(line));
  if (file.endsWith('.sse')) return { type: 'text/event-stream', body: text, payloads };
  const body =
    provider === 'anthropic'
      ? lines.map((line, n) => `event: ${payloads[n].type}\ndata: ${line}\n\n`).join('')
      : [...lines, '[DONE]'].map((line) => `data: ${line}\n\n`).join('');
  return { type: 'text/event-stream', body, payloads };
}

function recordingsIn(folder) {
  return SOURCES.flatMap(([source, provider]) => {
    const files = readdirSync(join(folder, source)).filter((file) => /\.(json|sse|chunks\.txt)$/.test(file));
    if (files.length === 0) throw new Error(`${join(folder, source)} holds no recordings.`);
    return files.map((file) => {
      const { payloads, ...content } = contentOf(
        file,
        readFileSync(join(folder, source, file), 'utf8'),
        provider,
      );
      const expected = (provider === 'anthropic' ? anthropicExpectation : chatExpectation)(payloads);
      return { name: `${source}/${file}`, provider, ...content, expected };
    });
  });
}

module.exports = { recordingsIn, SOURCES };
