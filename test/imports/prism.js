const { mkdtempSync, rmSync, writeFileSync } = require('node:fs');
const { tmpdir } = require('node:os');
const { join } = require('node:path');
const { startLocalServer } = require('./local-server');

const ACCEPTED = {
  200: { description: 'Valid', content: { 'application/json': { example: { valid: true } } } },
};

/** The chosen operations as published, but with one fixed answer, so that Prism judges only the request. */
function excerptOf({ openapi, info, security, components, paths }, operations) {
  const chosen = {};
  for (const operation of operations) {
    const [method, path] = operation.split(' ');
    const key = method.toLowerCase();
    chosen[path] ??= { parameters: paths[path].parameters ?? [] };
    chosen[path][key] = {
      ...paths[path][key],
      servers: undefined,
      callbacks: undefined,
      responses: ACCEPTED,
    };
  }
  const excerpt = {
    openapi,
    info,
    security,
    paths: chosen,
    components: { securitySchemes: components.securitySchemes },
  };
  // Only what is referred to, as Prism takes minutes over a whole document.
  const copy = (value) => {
    for (const [, reference] of JSON.stringify(value).matchAll(/"\$ref":"([^"]+)"/g)) {
      const [, kind, name] = /^#\/components\/([^/]+)\/([^/]+)/.exec(reference) ?? [];
      if (!name) throw new Error(`${reference} is not a component, and Prism must fetch nothing`);
      const group = (excerpt.components[kind] ??= {});
      if (!group[name]) copy((group[name] = components[kind][name]));
    }
  };
  copy(chosen);
  return excerpt;
}

async function startPrism({ pathOf }, document, operations) {
  const folder = mkdtempSync(join(tmpdir(), 'toolbus-prism-'));
  // Prism watches the file, and dies if that goes while it starts.
  process.once('exit', () => rmSync(folder, { recursive: true }));
  const file = join(folder, 'openapi.json');
  writeFileSync(file, JSON.stringify(excerptOf(document, operations)));
  const program = pathOf('@stoplight/prism-cli/dist/index.js');
  return startLocalServer((port) => [
    program,
    'mock',
    file,
    '-h',
    '127.0.0.1',
    '-p',
    port,
    '--multiprocess=false',
  ]);
}

module.exports = { startPrism };
