// Compares what users build on with the release's: today's may add to it, and may take nothing away.
const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { PROJECT_ROOT } = require('#testing');
const { commandIn } = require('../installation');
const { asyncApiBreaks, openApiBreaks } = require('./api-documents');
const {
  commandLine,
  protoBreaks,
  pythonExports,
  removed,
  settingBreaks,
  typeScriptExports,
} = require('./names');

async function checkPublicInterface(installation, release, check) {
  const openApiOf = async (root) => {
    const toolbus = await installation.serve(root);
    return installation
      .client()
      .get('/openapi.json')
      .finally(() => toolbus.kill());
  };
  const asyncApiOf = (root) => JSON.parse(readFileSync(join(root, 'docs/asyncapi.json'), 'utf8'));
  const comparisons = {
    OpenAPI: [openApiOf, openApiBreaks],
    'The proto': [(root) => join(root, 'proto'), protoBreaks],
    'NATS subjects': [asyncApiOf, asyncApiBreaks],
    'TypeScript exports': [(root) => typeScriptExports(join(root, 'dist/libs/sdk/src/index.d.ts')), removed],
    'Python exports': [(root) => pythonExports(join(root, 'clients/python/src/toolbus')), removed],
    'Commands and flags': [(root) => commandLine(commandIn(root)), removed],
    Settings: [(root) => require(join(root, 'dist/libs/config/src')).SETTINGS, settingBreaks],
  };
  for (const [title, [read, breaks]] of Object.entries(comparisons)) {
    await check(`${title}: nothing breaks`, async () => {
      assert.deepEqual(breaks(await read(release), await read(PROJECT_ROOT)), []);
    });
  }
}

module.exports = { checkPublicInterface };
