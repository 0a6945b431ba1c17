// Runs a tool turn through Toolbus against each hosted provider whose key is in a TOOLBUS_LIVE_* variable.
const { run } = require('../../scripts/bootstrap/project');
const { takeProviders } = require('./providers');

const FAILED = 1;
const NOTHING_TRIED = 2;

async function tryProviders(chosen) {
  run(process.execPath, ['scripts/prepare-tests.js'], 'Toolbus could not be set up.');
  // These exist only once it is built.
  const { startToolbus } = require('#testing');
  const { askWeather } = require('../model/turns');

  // A provider's error may quote the key.
  const print = (line) =>
    console.log(chosen.reduce((text, { model }) => text.replaceAll(model.api_key, '[key]'), line));
  const toolbus = await startToolbus({ env: { TOOLBUS_LEASE_MS: '30000' } });
  try {
    for (const { name, model } of chosen) {
      try {
        const api = await toolbus.tenant();
        await api.put('/v1/models/main', model);
        const { story, turn } = await askWeather(api, 'Oslo');
        const { input_tokens, output_tokens } = turn.usage;
        print(`ok       ${name} (${model.model}): ${story}; ${input_tokens} tokens in, ${output_tokens} out`);
      } catch (error) {
        print(`FAILED   ${name} (${model.model}): ${error.message}`);
        process.exitCode = FAILED;
      }
    }
  } finally {
    await toolbus.stop();
  }
}

async function main() {
  const { chosen, skipped } = takeProviders(process.env);
  for (const { name, variable } of skipped) console.log(`skipped  ${name}: ${variable} is not set`);
  if (chosen.length === 0) throw new Error('No provider has a key, so nothing was tried.');
  await tryProviders(chosen);
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = NOTHING_TRIED;
});
