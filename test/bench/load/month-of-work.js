const { writeEndings } = require('#insights');
const { until } = require('#testing');
const { randomOf } = require('../../chaos/random');

const DAY_MS = 86_400_000;
const DAYS = 30;
const TURNS_PER_INSERT = 10_000;
const FOLD_TIMEOUT_MS = 600_000;

const named = (prefix, count) => Array.from({ length: count }, (_, index) => `${prefix}_${index}`);
const [TOOLS, AGENTS, MODELS] = [named('tool', 20), named('agent', 3), named('model', 2)];
const PARAMETERS = named('parameter', 4);
const FAILURES = [
  { status: 'failed', errorCode: 'http_error' },
  { status: 'failed', errorCode: 'invalid_arguments' },
  { status: 'unknown', errorCode: 'timeout' },
];

/** What one turn leaves for insights in each service: a call, two requests to a model and itself. */
function endingsOfTurn(random, createdAt) {
  const shared = { createdAt, agent: random.pick(AGENTS), model: random.pick(MODELS) };
  const latencyMs = Math.round(20 * 1.01 ** random.below(500));
  const outcome = random.chance(0.05) ? random.pick(FAILURES) : { status: 'succeeded' };
  const refusedParameters = outcome.errorCode === 'invalid_arguments' ? [random.pick(PARAMETERS)] : undefined;
  const tool = random.pick(TOOLS);
  const request = { kind: 'model_calls', ...shared, status: 'succeeded', latencyMs, costMicros: 900 };
  return {
    executor: [{ kind: 'calls', ...shared, tool, ...outcome, latencyMs, costMicros: 100, refusedParameters }],
    orchestrator: [
      request,
      request,
      { kind: 'turns', ...shared, status: 'completed', latencyMs: 3 * latencyMs },
    ],
  };
}

/** Hands the services the endings of a month's turns, each with one call, and waits until they have rolled them up. */
async function loadMonthOfWork({ sql }, tenantId, calls) {
  const random = randomOf('month', calls);
  const now = Date.now();
  const start = (Math.floor(now / DAY_MS) - DAYS + 1) * DAY_MS;
  const timeOf = (index) => Math.floor(start + ((now - start) * index) / calls);
  for (let made = 0; made < calls; made += TURNS_PER_INSERT) {
    const length = Math.min(TURNS_PER_INSERT, calls - made);
    const turns = Array.from({ length }, (_, index) => endingsOfTurn(random, timeOf(made + index)));
    for (const service of ['executor', 'orchestrator']) {
      const texts = turns.map((turn) => writeEndings(turn[service]));
      await sql(`INSERT INTO ${service}.insight_endings (tenant_id, endings) SELECT $1, unnest($2::text[])`, [
        tenantId,
        texts,
      ]);
    }
  }
  const unfolded =
    'SELECT FROM executor.insight_endings UNION ALL SELECT FROM orchestrator.insight_endings LIMIT 1';
  await until('the roll-up', async () => (await sql(unfolded)).length === 0, FOLD_TIMEOUT_MS);
  // As autovacuum would have done during the month.
  await sql('VACUUM (ANALYZE)');
  await sql('CHECKPOINT');
}

module.exports = { AGENTS, loadMonthOfWork, MODELS, TOOLS };
