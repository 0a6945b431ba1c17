// One request by each client, with nothing set but the address and the key.
const { execFile } = require('node:child_process');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { createMCPClient } = require('@ai-sdk/mcp');
const { createOpenAI } = require('@ai-sdk/openai');
const { Annotation, MemorySaver, START, StateGraph } = require('@langchain/langgraph');
const { MultiServerMCPClient } = require('@langchain/mcp-adapters');
const { ChatOpenAI } = require('@langchain/openai');
const { Client } = require('@modelcontextprotocol/sdk/client/index.js');
const { StreamableHTTPClientTransport } = require('@modelcontextprotocol/sdk/client/streamableHttp.js');
const { generateText, streamText } = require('ai');
const { OpenAI } = require('openai');
const { PYTHON } = require('./install');

const prompt = 'Refund it.';
const ORDER = { order_id: '1042' };

const bearer = (key) => ({ authorization: `Bearer ${key}` });
const aiModel = (url, apiKey) => createOpenAI({ baseURL: `${url}/openai/v1`, apiKey }).chat('agent');
const langChainModel = (url, apiKey) =>
  new ChatOpenAI({ model: 'agent', apiKey, configuration: { baseURL: `${url}/openai/v1` } });
const inPython = (client) => (url, key) =>
  promisify(execFile)(PYTHON, [join(__dirname, 'clients.py'), client, url, key], { timeout: 60_000 });

async function readAll(stream) {
  for await (const part of await stream) if (part.type === 'error') throw new Error(part.error.message);
}

function completion(url, apiKey, stream) {
  const messages = [{ role: 'user', content: prompt }];
  return new OpenAI({ baseURL: `${url}/openai/v1`, apiKey }).chat.completions.create({
    model: 'agent',
    messages,
    stream,
  });
}

const CHAT_CLIENTS = {
  'OpenAI SDK': (url, key) => completion(url, key, false),
  'OpenAI SDK, streamed': (url, key) => readAll(completion(url, key, true)),
  'OpenAI SDK for Python': inPython('openai'),
  'AI SDK': (url, key) => generateText({ model: aiModel(url, key), prompt }),
  'AI SDK, streamed': (url, key) =>
    readAll(streamText({ model: aiModel(url, key), prompt, onError() {} }).fullStream),
  LangChain: (url, key) => langChainModel(url, key).invoke(prompt),
  'LangChain, streamed': (url, key) => readAll(langChainModel(url, key).stream(prompt)),
  'LangChain for Python': inPython('langchain'),
};

async function withLangChainTool(url, key, use) {
  const client = new MultiServerMCPClient({ toolbus: { url: `${url}/mcp`, headers: bearer(key) } });
  try {
    return await use((await client.getTools())[0]);
  } finally {
    await client.close();
  }
}

const MCP_CLIENTS = {
  async 'MCP SDK'(url, key) {
    const client = new Client({ name: 'stock', version: '1' });
    await client.connect(
      new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers: bearer(key) } }),
    );
    await client.callTool({ name: 'refund', arguments: ORDER }).finally(() => client.close());
  },
  'MCP SDK for Python': inPython('mcp'),
  async 'AI SDK over MCP'(url, key) {
    const client = await createMCPClient({
      transport: { type: 'http', url: `${url}/mcp`, headers: bearer(key) },
    });
    const { refund } = await client.tools();
    await refund.execute(ORDER, { toolCallId: '1', messages: [] }).finally(() => client.close());
  },
  'LangChain over MCP': (url, key) => withLangChainTool(url, key, (tool) => tool.invoke(ORDER)),
};

/** A node that fails after its call, and is run again from the checkpoint. */
function replayGraphNode(url, key) {
  return withLangChainTool(url, key, async (tool) => {
    let runs = 0;
    const refund = async () => {
      await tool.invoke(ORDER);
      if (runs++ === 0) throw new Error('The process stopped.');
      return {};
    };
    const graph = new StateGraph(Annotation.Root({ note: Annotation() }))
      .addNode('refund', refund)
      .addEdge(START, 'refund')
      .compile({ checkpointer: new MemorySaver() });
    const thread = { configurable: { thread_id: '1' } };
    await graph.invoke({ note: prompt }, thread).catch(() => graph.invoke(null, thread));
  });
}

module.exports = { CHAT_CLIENTS, MCP_CLIENTS, replayGraphNode };
