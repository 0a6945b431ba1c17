// Pools the functions of the Berkeley Function Calling Leaderboard, and counts the questions whose tools are in the
// first five of POST /v1/tool-search, beside plain BM25 and an embedding model alone.
const { parseArgs } = require('node:util');
const { startToolbus, until } = require('#testing');
const { bm25, cosine, TEXTS } = require('./baselines');
const { serveEmbeddings } = require('./embedding-server');
const { queryOf, readPool, savePool } = require('./pool');

const FIRST = 5;
const USAGE = 'Usage: npm run bench:search -- <folder with BFCL_*.json and possible_answer/> [--words-only]';

/** A question that needs several tools counts only if all of them are there. */
async function measure({ halves }, rank) {
  const row = { all: 0 };
  for (const [half, questions] of Object.entries(halves)) {
    row[half] = 0;
    for (const question of questions) {
      const names = await rank(queryOf(question));
      if (question.expected.every(({ tool }) => names.includes(tool))) row[half]++;
    }
    row.all += row[half];
  }
  return row;
}

/** Measures a baseline on each text, and Toolbus. Resolves to whether Toolbus is above them all. */
async function compare(pool, api, { baseline, scorerOf, title }) {
  const rows = {};
  for (const [text, textOf] of Object.entries(TEXTS)) {
    const score = await scorerOf(pool.functions.map(textOf));
    rows[`${baseline}, ${text}`] = await measure(pool, async (query) => {
      const scores = await score(query);
      const order = [...scores.keys()].sort((one, other) => scores[other] - scores[one]);
      return order.slice(0, FIRST).map((index) => pool.functions[index].name);
    });
  }
  const toolbus = await measure(pool, async (query) =>
    (await api.post('/v1/tool-search', { query, limit: FIRST })).data.map(({ name }) => name),
  );
  console.table({ ...rows, [title]: toolbus });
  return Object.values(rows).every(({ all }) => toolbus.all > all);
}

async function compareWithModel(pool, api) {
  const model = await serveEmbeddings();
  try {
    await api.put('/v1/models/embedder', model.definition);
    await api.put('/v1/tool-search/settings', { embedding_model: 'embedder' });
    const isDone = async () => (await api.get('/v1/tool-search/settings')).embeddings.pending === 0;
    await until('the tools to be embedded', isDone, 600_000);
    const baseline = model.definition.model;
    const scorerOf = (texts) => cosine(texts, model.embed);
    return await compare(pool, api, { baseline, scorerOf, title: `Toolbus with ${baseline}` });
  } finally {
    await model.stop();
  }
}

async function main() {
  const { values, positionals } = parseArgs({
    options: { 'words-only': { type: 'boolean' } },
    allowPositionals: true,
  });
  if (positionals.length !== 1) throw new Error(USAGE);
  const pool = readPool(positionals[0]);
  if (pool.functions.length === 0) throw new Error(`There are no BFCL_*.json files in ${positionals[0]}.`);
  const sizes = Object.entries(pool.halves).map(([half, { length }]) => `${length} ${half}`);
  console.log(
    `${pool.functions.length} tools. Questions with theirs in the first ${FIRST}, of ${sizes.join(' and ')}:`,
  );

  const toolbus = await startToolbus({ services: ['gateway', 'registry'] });
  try {
    const api = await toolbus.tenant();
    await savePool(api, pool.functions);
    const isAboveBm25 = await compare(pool, api, { baseline: 'BM25', scorerOf: bm25, title: 'Toolbus' });
    const isAboveModel = values['words-only'] || (await compareWithModel(pool, api));
    if (!isAboveBm25 || !isAboveModel) throw new Error('Toolbus is not above every baseline.');
  } finally {
    await toolbus.stop();
  }
}

main().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
