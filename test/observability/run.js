// Six Toolbus processes under mixed load, with a real Prometheus, collector and Jaeger.
// With --stay they keep running for ten minutes afterwards, to be looked at.
const assert = require('node:assert/strict');
const { setTimeout: sleep } = require('node:timers/promises');
const { SERVICES } = require('#contracts');
const { metricsAddresses, startToolbus, temporaryDirectory, until } = require('#testing');
const { checkRule, checkRuleFiles, RULES } = require('./alerts');
const { checkPanel, DASHBOARDS, variablesOf } = require('./dashboards');
const { makeDeadLetter, openShop } = require('./load');
const { installPrograms } = require('./programs');
const { readYaml, startCollector, startJaeger, startPrometheus } = require('./servers');
const { checkTrace } = require('./trace');

const ROUNDS = 3;
const TIMEOUT_MS = 180_000;

const running = [];
const counts = { passed: 0, failed: 0 };

async function own(starting) {
  running.push(await starting);
  return running.at(-1);
}

async function check(name, work) {
  try {
    await work();
    counts.passed++;
    console.log(`ok    ${name}`);
  } catch (error) {
    counts.failed++;
    console.log(`FAIL  ${name}\n${error.message}`);
  }
}

function seen(prometheus, query) {
  return until(query, async () => (await prometheus.values(query)).length > 0, TIMEOUT_MS);
}

/** Holds up each queue in turn until Prometheus has seen it, and gives the turns that were made. */
async function makeLoad(toolbus, { shop, round }, prometheus) {
  const turns = [];
  for (let n = 0; n < ROUNDS; n++) turns.push(...(await round()));
  await makeDeadLetter(toolbus);

  const waiting = await shop.post('/v1/calls', { tool: 'refund', arguments: {}, wait: false });
  for (const service of ['synthesizer', 'billing']) toolbus.freeze(service);
  const held = [];
  for (let n = 0; n < 12; n++)
    held.push(await shop.post('/v1/turns', { agent: 'shop', input: 'slow', wait: false }));
  for (const service of ['executor', 'synthesizer', 'billing'])
    await seen(prometheus, `toolbus_backlog_age_seconds{service="${service}"} > 0`);
  await seen(prometheus, 'ALERTS{alertname="ToolbusServiceDown", service="billing"}');
  for (const service of ['synthesizer', 'billing']) toolbus.resume(service);
  await shop.post(`/v1/calls/${waiting.id}/reject`, {});
  for (const { id } of held)
    await until('a turn', async () => (await shop.get(`/v1/turns/${id}`)).finished_at, TIMEOUT_MS);

  toolbus.nats.freeze();
  await seen(prometheus, 'toolbus_failed_gauge_reads_total{source="bus"} > 0');
  toolbus.nats.resume();
  return [...turns, ...held];
}

/** The gateway answers 503 while no registry runs. */
async function failRequests(toolbus, shop, prometheus) {
  await toolbus.terminate('registry');
  await until(
    'failed requests to be scraped',
    async () => {
      await shop.send('GET', '/v1/tools');
      return (await prometheus.values('increase(toolbus_requests_total{outcome="unavailable"}[10m]) > 0'))
        .length;
    },
    TIMEOUT_MS,
  );
}

async function main() {
  const programs = installPrograms();
  await check('promtool accepts the configuration, and each alert has a test and a runbook section', () =>
    checkRuleFiles(programs.promtool),
  );
  await check('Prometheus is told of every service', () =>
    assert.deepEqual(
      readYaml('prometheus/prometheus.yml').scrape_configs[0].dns_sd_configs[0].names.toSorted(),
      SERVICES.toSorted(),
    ),
  );

  const folder = temporaryDirectory();
  running.push({ stop: folder.remove });
  const jaeger = await own(startJaeger(programs.jaeger));
  const collector = await own(startCollector(programs.collector, folder.path, jaeger));
  const env = {
    TOOLBUS_METRICS_PORT: '0',
    TOOLBUS_TOOL_CONCURRENCY: '1',
    TOOLBUS_LEASE_MS: '30000',
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.httpUrl,
    OTEL_BSP_SCHEDULE_DELAY: '500',
  };
  const toolbus = await own(startToolbus({ processes: true, env, startPatienceMs: 2 * TIMEOUT_MS }));
  await until('the addresses of the metrics', () => metricsAddresses(toolbus).length === SERVICES.length);
  const prometheus = await own(startPrometheus(programs.prometheus, folder.path, metricsAddresses(toolbus)));
  await seen(prometheus, `sum(toolbus_service_ready) == ${SERVICES.length}`);

  const store = await own(openShop(toolbus));
  const refund = await store.refund();
  const turns = [refund, ...(await makeLoad(toolbus, store, prometheus))];
  await check("a turn's trace in Jaeger shows each retry and wait", () => checkTrace(jaeger, refund));
  await check(
    'Prometheus counts the turns that were made, and the tokens and cost of the ledger',
    async () => {
      await seen(prometheus, 'max(toolbus_backlog) == 0');
      await seen(prometheus, `sum(toolbus_turns_total) == ${turns.length}`);
      const usage = await store.shop.get('/v1/usage');
      await seen(
        prometheus,
        `sum(toolbus_model_tokens_total) == ${usage.input_tokens + usage.output_tokens}`,
      );
      await seen(prometheus, `sum(toolbus_model_cost_micros_total) == ${usage.model_cost_micros}`);
    },
  );
  await failRequests(toolbus, store.shop, prometheus);

  for (const dashboard of DASHBOARDS) {
    const variables = await variablesOf(dashboard, prometheus);
    for (const panel of dashboard.panels)
      await check(`${dashboard.uid}: ${panel.title}`, () =>
        checkPanel(panel, variables, { prometheus, jaeger }),
      );
  }
  for (const rule of RULES) await check(rule.alert, () => checkRule(rule, prometheus));

  for (const [protocol, url] of [
    ['grpc', collector.grpcUrl],
    ['http/json', collector.httpUrl],
  ]) {
    await check(`spans that are sent by ${protocol} reach Jaeger`, async () => {
      const route = { OTEL_EXPORTER_OTLP_PROTOCOL: protocol, OTEL_EXPORTER_OTLP_ENDPOINT: url };
      const prefix = protocol.replace('/', '-');
      await toolbus.restart('registry', 0, { ...route, OTEL_SERVICE_NAME: prefix });
      await store.shop.get('/v1/tools');
      await until('the spans', async () => (await jaeger.get('services')).includes(`${prefix}-registry`));
    });
  }

  if (!process.argv.includes('--stay')) return;
  console.log(`The refund's trace: ${jaeger.url}/trace/${refund.trace_id}`);
  await sleep(600_000);
}

main()
  .catch((error) => {
    counts.failed++;
    console.error(error);
  })
  .finally(async () => {
    for (const server of running.reverse()) await server.stop();
    console.log(`${counts.passed} passed, ${counts.failed} failed`);
    process.exitCode = counts.failed > 0 ? 1 : 0;
  });
