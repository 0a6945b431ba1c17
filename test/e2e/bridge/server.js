// An MCP server over stdio for the bridge's tests. Its argument chooses the versions that it speaks.
const { spawn } = require('node:child_process');
const { appendFileSync } = require('node:fs');
const { fromJsonSchema, inputRequired, McpServer } = require('@modelcontextprotocol/server');
const { serveStdio, StdioServerTransport } = require('@modelcontextprotocol/server/stdio');

const [era, journal] = process.argv.slice(2);
const record = (entry) => appendFileSync(journal, `${JSON.stringify(entry)}\n`);
const text = (value) => ({ content: [{ type: 'text', text: value }] });
const inputSchema = fromJsonSchema({ type: 'object' });

function createServer() {
  const server = new McpServer(
    { name: 'trial', version: '1' },
    { capabilities: { tools: { listChanged: true } } },
  );
  const tool = (name, run, fields = {}) =>
    server.registerTool(name, { description: process.env.ABOUT ?? 'First', inputSchema, ...fields }, run);
  tool('give', (result) => result, { annotations: { readOnlyHint: true } });
  tool('env', () => text(JSON.stringify(process.env)));
  tool('crash', () => {
    record({ called: 'crash' });
    process.exit(3);
  });
  tool('ask', () => inputRequired({ inputRequests: { roots: { method: 'roots/list' } } }));
  tool('big', ({ bytes, as }) =>
    as === 'text'
      ? text('x'.repeat(bytes))
      : { content: [{ type: 'image', mimeType: 'image/png', data: Buffer.alloc(bytes).toString('base64') }] },
  );
  tool('deep', ({ levels }) => ({
    content: [],
    structuredContent: JSON.parse(`${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`),
  }));
  tool('wait', (_, { mcpReq }) => {
    record({ called: 'wait' });
    mcpReq.signal.addEventListener('abort', () => record({ aborted: 'wait' }));
    return new Promise((resolve) => process.once('SIGUSR2', () => resolve(text('Waited'))));
  });
  const swap = tool('swap', () => {
    swap.remove();
    tool('天気 now', () => text('Sunny'));
    return text('Swapped');
  });
  for (let index = 0; index < Number(process.env.MORE ?? 0); index++)
    tool(`${'long_'.repeat(20)}${index}`, () => text(`Number ${index}`));
  return server;
}

record({ pid: process.pid });
console.log('A banner where only messages belong');
if (process.env.STUBBORN) {
  const stay = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
  record({ pid: spawn(process.execPath, ['-e', stay], { stdio: 'inherit' }).pid });
  process.on('SIGTERM', () => {});
  setInterval(() => {}, 1000);
}
if (era === 'new') serveStdio(createServer, { legacy: 'reject' });
else {
  if (era === 'brittle')
    process.stdin.once('data', (line) => line.includes('"initialize"') || process.exit(1));
  void createServer().connect(new StdioServerTransport());
}
