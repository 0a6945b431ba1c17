const { count, ranged, table, times } = require('./format');

function describeTokens({ results: { manyTools } }) {
  if (!manyTools) return undefined;
  const { operations, offeredWhole, greeting, requests, rightToolOffered, mean, most } = manyTools.tokens;
  const searching = `All ${count(operations)}, with search`;
  return table(
    ["GitHub's operations", 'Message', 'Tokens of tools', 'The right tool is among them'],
    [
      [`${offeredWhole.count}, all offered`, '"hi"', count(offeredWhole.tokens), ''],
      [searching, '"hi"', count(greeting), ''],
      [
        searching,
        `${requests} requests`,
        `${count(Math.round(mean))} on average, ${count(most)} at most`,
        `${rightToolOffered} of ${requests}`,
      ],
    ],
  );
}

function describeCpu({ results: { manyTools } }) {
  if (!manyTools) return undefined;
  const { cpu } = manyTools;
  const labels = {
    small: '10 plain tools of one parameter',
    plain: "10 plain tools, 9 of them GitHub's",
    searchable: `${count(cpu.count)} tools, with search`,
  };
  return table(
    ['A turn with', 'Turns/s', 'CPU ms per turn'],
    Object.entries(labels).map(([name, label]) => [
      label,
      ranged(cpu[name].turnsPerSecond),
      ranged(cpu[name].cpuMs),
    ]),
  );
}

function judgeCpu({ plain, searchable }) {
  const ratio = searchable.cpuMs.median / plain.cpuMs.median;
  return [times(ratio), ratio <= 2];
}

const MANY_TOOLS_TABLES = { 'tool-tokens': describeTokens, 'tool-cpu': describeCpu };

const MANY_TOOLS_TARGETS = [
  {
    measure: "An agent with all of GitHub's operations",
    reach: 'Under 4,000 tokens of tools in a first request',
    judge: ({ manyTools }) =>
      manyTools && [`${count(manyTools.tokens.most)} at most`, manyTools.tokens.most < 4000],
  },
  {
    measure: 'A turn with 10,000 searchable tools against 10 plain ones',
    reach: 'At most twice the CPU',
    judge: ({ manyTools }) => manyTools && judgeCpu(manyTools.cpu),
  },
];

module.exports = { MANY_TOOLS_TABLES, MANY_TOOLS_TARGETS };
