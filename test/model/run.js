// Runs turns through Toolbus on a real model, served by llama.cpp. An argument picks the checks that contain it.
const { startToolbus } = require('#testing');
const { CHECKS, WINDOW_TOKENS } = require('./checks');
const { CLINIC_CHECKS } = require('./clinic');
const { MODEL, serveModel } = require('./llama-server');

/** Each group has a server of its own, with the window that its checks need. */
const GROUPS = [
  { checks: CHECKS, windowTokens: WINDOW_TOKENS },
  { checks: CLINIC_CHECKS, windowTokens: 4096 },
];

async function runChecks(toolbus, checks, windowTokens) {
  const model = await serveModel(windowTokens);
  try {
    for (const [name, check] of checks) {
      try {
        console.log(`ok      ${name}: ${await check(await toolbus.tenant(), model.url)}`);
      } catch (error) {
        console.log(`FAILED  ${name}: ${error.message}`);
        process.exitCode = 1;
      }
    }
  } finally {
    await model.stop();
  }
}

async function main(wanted = '') {
  const names = GROUPS.flatMap(({ checks }) => [...checks.keys()]);
  if (!names.some((name) => name.includes(wanted)))
    throw new Error(`No check is named so. There are:\n${names.join('\n')}`);
  const toolbus = await startToolbus({
    env: { TOOLBUS_LEASE_MS: '30000', TOOLBUS_PUBLIC_URL: 'https://toolbus.example' },
  });
  try {
    console.log(`${MODEL} on llama.cpp`);
    for (const { checks, windowTokens } of GROUPS) {
      const picked = [...checks].filter(([name]) => name.includes(wanted));
      if (picked.length > 0) await runChecks(toolbus, picked, windowTokens);
    }
  } finally {
    await toolbus.stop();
  }
}

main(process.argv[2]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
