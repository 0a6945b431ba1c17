const { createRequire } = require('node:module');
const { resolve } = require('node:path');
const { LIMITS } = require('#contracts');
const { fakeEndpoint, fakeModel } = require('#testing');
const { readGitHubDocument, REQUESTS } = require('../../imports/github');
const { interleave, measureLoad, warmUp } = require('../measuring/rounds');
const { sum } = require('../statistics');
const { Toolbus } = require('../systems/toolbus');
const { PROMPT, questionAbout, TOOL } = require('../workload');

const PLAIN_TOOLS = 10;
const OFFERED_WHOLE = 100;

const evenlySpread = (items, count) =>
  Array.from({ length: count }, (_, index) => items[Math.floor((index * items.length) / count)]);

/** Its tools point at the fakes, and are never called. */
async function importGitHub(bench, api, { url }, settings) {
  const { tools } = await api.post('/v1/imports/openapi', { url, base_url: bench.fakes.url, ...settings });
  return tools;
}

/** The tokens of `tools` in the first request of a turn, for each message. */
async function measureTokens(bench, toolbus, host) {
  const { getEncoding } = createRequire(resolve(bench.apis, 'package.json'))('js-tiktoken');
  const encoding = getEncoding('o200k_base');
  const { api } = await toolbus.addTenant({ tool: null });
  const model = await fakeModel(() => 'Done.');
  bench.atEnd(model.stop);
  await api.put('/v1/models/recorded', model.definition);
  const tools = await importGitHub(bench, api, host, { name: 'github' });
  const firstRequest = async (entries, input) => {
    await api.put('/v1/agents/github', { model: 'recorded', tools: entries });
    await api.post('/v1/turns', { agent: 'github', input });
    const offered = model.requests.at(-1).tools;
    return { tokens: encoding.encode(JSON.stringify(offered)).length, offered };
  };

  const searching = [{ match: '*', search: true }];
  const asked = [];
  for (const { text, operation } of REQUESTS) {
    const { tokens, offered } = await firstRequest(searching, text);
    const { name } = tools.find(({ id }) => id === operation);
    asked.push({ tokens, isOffered: offered.some((tool) => tool.function.name === name) });
  }
  const whole = evenlySpread(tools, OFFERED_WHOLE).map(({ name }) => name);
  return {
    operations: tools.length,
    offeredWhole: { count: OFFERED_WHOLE, tokens: (await firstRequest(whole, 'hi')).tokens },
    greeting: (await firstRequest(searching, 'hi')).tokens,
    requests: asked.length,
    rightToolOffered: asked.filter(({ isOffered }) => isOffered).length,
    mean: sum(asked.map(({ tokens }) => tokens)) / asked.length,
    most: Math.max(...asked.map(({ tokens }) => tokens)),
  };
}

/** Imports the document again and again, each time under another prefix. */
async function importCopies(bench, api, host, count) {
  const first = await importGitHub(bench, api, host, { name: 'copy0', prefix: 'gh0_' });
  for (let copy = 1; copy * first.length < count; copy++) {
    const left = count - copy * first.length;
    const include = left < first.length ? first.slice(0, left).map(({ id }) => id) : undefined;
    await importGitHub(bench, api, host, { name: `copy${copy}`, prefix: `gh${copy}_`, include });
  }
}

async function measureCpu(bench, toolbus, host) {
  const searchable = Math.round(LIMITS.searchableTools * bench.sizes.searchableShare);
  const entriesOf = {
    async small(api) {
      const names = Array.from({ length: PLAIN_TOOLS - 1 }, (_, index) => `find_order_${index}`);
      const { description, parameters } = TOOL;
      for (const name of names)
        await api.put(`/v1/tools/${name}`, { description, parameters, mode: 'mock', mock: { output: {} } });
      return names;
    },
    async plain(api) {
      const tools = await importGitHub(bench, api, host, { name: 'github' });
      return evenlySpread(tools, PLAIN_TOOLS - 1).map(({ name }) => name);
    },
    async searchable(api) {
      // The tool that each turn calls is the last of them.
      await importCopies(bench, api, host, searchable - 1);
      return [{ match: 'gh*', search: true }];
    },
  };
  const systems = {};
  for (const [name, define] of Object.entries(entriesOf)) {
    bench.say(`Defining the ${name} tools`);
    const caller = await toolbus.addTenant();
    const tools = [TOOL.name, ...(await define(caller.api))];
    await caller.api.put('/v1/agents/shop', { model: 'main', prompt: PROMPT, tools });
    caller.questionAbout = (order) => `${questionAbout(order)} ${REQUESTS[order % REQUESTS.length].text}`;
    systems[name] = { caller, pids: toolbus.pids };
  }
  await toolbus.database.sql('VACUUM (ANALYZE)');
  await toolbus.database.sql('CHECKPOINT');
  // They share one process, and most of its code.
  for (const system of Object.values(systems)) await warmUp(bench, { ...system, timeShare: 1 / 2 });
  await toolbus.startProfile();
  const figures = await interleave(bench.sizes.rounds, systems, (system) => measureLoad(bench, system));
  await toolbus.finish(systems.searchable.caller);
  return { count: searchable, ...figures };
}

/** What an agent with thousands of tools costs, in tokens and in CPU. */
async function manyTools(bench) {
  const toolbus = await Toolbus.start(bench, 'many-tools');
  const host = await fakeEndpoint({ body: readGitHubDocument(bench.apis) }, { record: false });
  bench.atEnd(host.stop);
  const tokens = await measureTokens(bench, toolbus, host);
  return { manyTools: { tokens, cpu: await measureCpu(bench, toolbus, host) } };
}

module.exports = { manyTools };
