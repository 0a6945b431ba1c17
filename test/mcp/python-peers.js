// Tries Python's `mcp` and `fastmcp` as servers behind tools, and as clients of /mcp.
const assert = require('node:assert/strict');
const { execFile, spawn } = require('node:child_process');
const { once } = require('node:events');
const { connect } = require('node:net');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { parseJson, stringifyJson } = require('#json');
const { fakeEndpoint, freePort, startToolbus, until } = require('#testing');
const { installPython } = require('./install');

const PACKAGES = ['mcp', 'fastmcp'];
const PATHS = { 'streamable-http': '/mcp', sse: '/sse' };
const PNG = Buffer.from('89504e470d0a1a0a00ff', 'hex');
const env = { ...process.env, FASTMCP_CHECK_FOR_UPDATES: 'off' };

async function isListening(port) {
  const socket = connect(port, '127.0.0.1');
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

async function checkServer(toolbus, python, name, transport) {
  const port = await freePort();
  const server = spawn(python, [join(__dirname, 'python-server.py'), name, transport, port], {
    env,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  server.stderr.on('data', (chunk) => (log += chunk));
  try {
    await until('the server to listen', async () => server.exitCode !== null || isListening(port), 120_000);
    const api = await toolbus.tenant();
    const report = await api.post('/v1/imports/mcp', {
      name: 'py',
      url: `http://127.0.0.1:${port}${PATHS[transport]}`,
    });
    assert.deepEqual(
      [report.tools.length, report.skipped, report.tools.flatMap(({ notes }) => notes)],
      [4, [], []],
    );
    const { annotations, outputs } = await api.get('/v1/tools/py_forecast');
    assert.deepEqual([annotations.read_only, outputs.schema.required], [true, ['city', 'degrees']]);

    const call = (tool, args = {}) => api.post('/v1/calls', { tool: `py_${tool}`, arguments: args });
    assert.deepEqual((await call('forecast', { city: 'Tromsø' })).output, { city: 'Tromsø', degrees: 12.5 });
    const { output } = await call('successor', parseJson('{"number":7300000000000000123}'));
    assert.equal(stringifyJson(output), '{"result":7300000000000000124}');
    const { file } = (await call('chart')).output;
    assert.deepEqual([file.media_type, file.size], ['image/png', PNG.length]);
    assert.equal((await call('broken')).error.code, 'tool_error');
  } catch (error) {
    console.error(log);
    throw error;
  } finally {
    server.kill('SIGKILL');
  }
}

async function checkClient(toolbus, python, name) {
  const api = await toolbus.tenant();
  const endpoint = await fakeEndpoint(({ path }, response) =>
    path === '/chart'
      ? void response.writeHead(200, { 'content-type': 'image/png' }).end(PNG)
      : { body: { degrees: 12, cost: 3 } },
  );
  try {
    const target = { type: 'webhook', url: endpoint.url };
    const number = { type: 'number' };
    const schema = {
      type: 'object',
      properties: { degrees: number, cost: number },
      required: ['degrees', 'cost'],
    };
    const tools = {
      chart: { target: { ...target, url: `${endpoint.url}/chart` } },
      forecast: { target, outputs: { schema, hidden: ['cost'] } },
      guarded: { target, outputs: { schema }, approval: true },
      tried: { target, outputs: { schema }, mode: 'dry_run' },
      far_away: { target, description: 'The weather on Mars' },
    };
    for (const [tool, fields] of Object.entries(tools)) await api.put(`/v1/tools/${tool}`, fields);
    await api.put('/v1/models/unused', {
      provider: 'openai-compatible',
      base_url: endpoint.url,
      model: 'unused',
    });
    const listed = ['chart', 'forecast', 'guarded', 'tried'];
    await api.put('/v1/agents/agent', {
      model: 'unused',
      tools: [...listed, { match: 'far_*', search: true }],
    });

    const calls = [
      ...listed.map((tool) => [tool, {}]),
      ['search_tools', { query: 'Mars' }],
      ['far_away', {}],
      ['call_found_tool', { name: 'far_away' }],
    ];
    const args = [
      join(__dirname, 'python-client.py'),
      name,
      `${toolbus.url}/mcp?agent=agent`,
      api.apiKey,
      JSON.stringify(calls),
    ];
    const seen = JSON.parse((await promisify(execFile)(python, args, { env, timeout: 120_000 })).stdout);
    const [chart, forecast, guarded, tried, search, ...found] = seen.results;
    assert.equal(seen.version, '2026-07-28');
    assert.deepEqual(
      seen.tools.map((tool) => tool.name),
      [...listed, 'search_tools', 'call_found_tool'],
    );
    assert.deepEqual(chart.content[1], {
      type: 'image',
      mimeType: 'image/png',
      data: PNG.toString('base64'),
    });
    assert.deepEqual(
      [seen.tools[1].outputSchema.required, forecast.structuredContent],
      [['degrees'], { degrees: 12 }],
    );
    assert.deepEqual([guarded.isError, tried.isError], [true, false]);
    assert.equal(search.structuredContent.tools[0].name, 'far_away');
    assert.deepEqual(
      found.map((result) => result.structuredContent.degrees),
      [12, 12],
    );
    assert.equal(endpoint.requests.length, 4);
  } finally {
    await endpoint.stop();
  }
}

async function main() {
  const python = installPython();
  const toolbus = await startToolbus();
  const report = async (label, checking) => {
    const error = await checking.catch((cause) => cause);
    console.log(`${label}: ${error ? 'FAILED' : 'ok'}`);
    if (!error) return;
    console.error(error);
    process.exitCode = 1;
  };
  try {
    for (const name of PACKAGES) {
      for (const transport of Object.keys(PATHS))
        await report(`${name} as a server over ${transport}`, checkServer(toolbus, python, name, transport));
      await report(`${name} as a client`, checkClient(toolbus, python, name));
    }
  } finally {
    await toolbus.stop();
  }
}

void main();
