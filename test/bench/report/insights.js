const { count, ranged, table, times } = require('./format');

const PAGES = {
  tool: 'By tool',
  agent: 'By agent',
  model: 'By model',
  ofAgent: "One agent's, by tool",
  ofTool: "One tool's, by agent",
  ofAgentAndModel: "One agent's on one model, by tool",
  failed: 'Failed calls, by tool',
};

const growthOf = ({ few, many }, page) => many[page].median / few[page].median;

function describePages({ results: { insights } }) {
  if (!insights) return undefined;
  const { calls, few, many } = insights.pages;
  return table(
    ["A month's page", `CPU ms over ${count(calls.few)} calls`, `Over ${count(calls.many)}`, 'Growth'],
    Object.entries(PAGES).map(([page, label]) => [
      label,
      ranged(few[page]),
      ranged(many[page]),
      times(growthOf(insights.pages, page)),
    ]),
  );
}

function describeTurn({ results: { insights } }) {
  if (!insights) return undefined;
  const { withMs, withoutMs, ratio } = insights.turn;
  return table(
    ['CPU ms per turn', 'Without insights', 'Ratio within a round'],
    [[ranged(withMs), ranged(withoutMs), ranged(ratio)]],
  );
}

function judgePages({ pages }) {
  const growth = Math.max(
    ...['tool', 'agent', 'model', 'ofAgent', 'ofTool'].map((page) => growthOf(pages, page)),
  );
  return [`${times(growth)} at most`, growth <= 2];
}

const INSIGHT_TABLES = { 'insight-pages': describePages, 'insight-turn': describeTurn };

const INSIGHT_TARGETS = [
  {
    measure: "A month's insights, whole or of one agent or tool, over 1,000,000 calls against 10,000",
    reach: 'At most twice the CPU',
    judge: ({ insights }) => insights && judgePages(insights),
  },
  {
    measure: 'A turn with insights against one without',
    reach: 'At most 5% more CPU',
    judge: ({ insights }) =>
      insights && [times(insights.turn.ratio.median), insights.turn.ratio.median <= 1.05],
  },
];

module.exports = { INSIGHT_TABLES, INSIGHT_TARGETS };
