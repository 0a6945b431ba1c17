const { stringifyJson } = require('#json');
const { startLocalServer } = require('./local-server');

/** It downloads from the internet. */
const NOT_RUN = ['gzip-file-as-resource'];

/** Each tool's arguments, and what its output must hold. */
const CALLS = {
  echo: [{ message: 'Hello' }, 'Echo: Hello'],
  'get-annotated-message': [{ messageType: 'success', includeImage: true }, 'image/png'],
  'get-env': [{}, '"PORT"'],
  'get-resource-links': [{ count: 2 }, 'resource_link'],
  'get-resource-reference': [{ resourceType: 'Text', resourceId: 1 }, 'Resource 1'],
  'get-structured-content': [{ location: 'Chicago' }, '"temperature"'],
  'get-sum': [{ a: 2, b: 3 }, 'is 5'],
  'get-tiny-image': [{}, '"media_type":"image/png"'],
  'toggle-simulated-logging': [{}, 'Started'],
  'toggle-subscriber-updates': [{}, 'Started'],
  'trigger-long-running-operation': [{ duration: 1, steps: 2 }, 'completed'],
};

async function checkReferenceServer(toolbus, { pathOf }) {
  const program = pathOf('@modelcontextprotocol/server-everything/dist/index.js');
  const server = await startLocalServer(() => [
    '-r',
    require.resolve('./loopback-only'),
    program,
    'streamableHttp',
  ]);
  try {
    const api = await toolbus.tenant();
    const { tools, skipped } = await api.post('/v1/imports/mcp', {
      name: 'everything',
      url: `${server.url}/mcp`,
    });
    const faults = Object.keys(CALLS)
      .filter((id) => !tools.some((tool) => tool.id === id))
      .map((id) => `mcp: ${id} was not imported`);
    let passed = 0;
    for (const { id, name } of tools.filter((tool) => !NOT_RUN.includes(tool.id))) {
      if (!CALLS[id]) {
        faults.push(`mcp: ${id} is new, so it was not run`);
        continue;
      }
      const [args, expected] = CALLS[id];
      const call = await api.post('/v1/calls', { tool: name, arguments: args });
      if (call.status === 'succeeded' && stringifyJson(call.output).includes(expected)) passed++;
      else faults.push(`mcp: ${id} gave ${stringifyJson(call)}`);
    }
    console.log(
      `mcp: ${tools.length} of ${tools.length + skipped.length} tools imported, ${passed} ran as expected`,
    );
    for (const { id, reason } of skipped) console.log(`  skipped ${id}: ${reason}`);
    return faults;
  } finally {
    server.stop();
  }
}

module.exports = { checkReferenceServer };
