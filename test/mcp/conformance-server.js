// Sets up a tenant with the tools that the suite calls, and a way to its /mcp.
const { once } = require('node:events');
const { createServer, request } = require('node:http');
const { fakeEndpoint } = require('#testing');

const BYTES = Buffer.from('89504e470d0a1a0a00ff', 'hex');
const string = { type: 'string' };

/** One of each kind of keyword that the suite looks for. */
const RICH_SCHEMA = {
  $schema: 'https://json-schema.org/draft/2020-12/schema',
  type: 'object',
  $defs: { address: { $anchor: 'addressDef', type: 'object', properties: { city: string } } },
  properties: { address: { $ref: '#/$defs/address' }, phone: string, email: string },
  allOf: [{ anyOf: [{ required: ['phone'] }, { required: ['email'] }] }],
  if: { required: ['address'] },
  then: { required: ['phone'] },
  else: { required: ['email'] },
  additionalProperties: false,
};

/** The suite cannot send a key, so this adds one and passes all else on as it is, `Host` and `Origin` included. */
async function startKeyProxy() {
  const target = {};
  const server = createServer((incoming, outgoing) => {
    const headers = [...incoming.rawHeaders, 'Authorization', `Bearer ${target.apiKey}`];
    const upstream = request(target.url + incoming.url, { method: incoming.method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode, reply.rawHeaders)),
    );
    incoming.pipe(upstream.on('error', () => outgoing.destroy()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    passTo: ({ url, apiKey }) => Object.assign(target, { url, apiKey }),
    stop: () => server.close().closeAllConnections(),
  };
}

/** Gives the endpoint behind the tools. */
async function saveTools(api) {
  const endpoint = await fakeEndpoint(({ path }, response) => {
    if (path === '/text') return { body: 'Some text' };
    if (path === '/error') return { status: 400, body: 'It failed' };
    response.writeHead(200, { 'content-type': path.slice(1) }).end(BYTES);
    return undefined;
  });
  const save = (name, fields) =>
    api.put(`/v1/tools/${name}`, { description: `The suite's ${name}`, ...fields });
  const at = (path) => ({ target: { type: 'webhook', url: `${endpoint.url}/${path}` } });
  await save('test_simple_text', at('text'));
  await save('test_error_handling', at('error'));
  await save('test_image_content', at('image/png'));
  await save('test_audio_content', at('audio/wav'));
  await save('test_embedded_resource', at('application/pdf'));
  await save('json_schema_2020_12_tool', { ...at('text'), parameters: RICH_SCHEMA });
  await api.put('/v1/workflows/both', {
    nodes: [
      { id: 'image', tool: 'test_image_content' },
      { id: 'document', tool: 'test_embedded_resource' },
    ],
    output: ['{nodes.image}', '{nodes.document}'],
  });
  await save('test_multiple_content_types', { target: { type: 'workflow', name: 'both' } });
  return endpoint;
}

module.exports = { saveTools, startKeyProxy };
