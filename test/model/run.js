// Runs turns through Toolbus on a real model, served by llama.cpp. An argument picks the checks that contain it.
const { startToolbus } = require('#testing');
const { CHECKS, WINDOW_TOKENS } = require('./checks');
const { MODEL, serveModel } = require('./llama-server');

async function main(wanted = '') {
  const checks = [...CHECKS].filter(([name]) => name.includes(wanted));
  if (checks.length === 0)
    throw new Error(`No check is named so. There are:\n${[...CHECKS.keys()].join('\n')}`);
  const model = await serveModel(WINDOW_TOKENS);
  let toolbus;
  try {
    toolbus = await startToolbus({ env: { TOOLBUS_LEASE_MS: '30000' } });
    console.log(`${MODEL} on llama.cpp`);
    for (const [name, check] of checks) {
      try {
        console.log(`ok      ${name}: ${await check(await toolbus.tenant(), model.url)}`);
      } catch (error) {
        console.log(`FAILED  ${name}: ${error.message}`);
        process.exitCode = 1;
      }
    }
  } finally {
    await Promise.all([toolbus?.stop(), model.stop()]);
  }
}

main(process.argv[2]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
