const { figure, ranged, table } = require('./format');

const SYSTEMS = {
  toolbus: { label: 'Toolbus', ours: true },
  services: { label: 'Toolbus, 6 processes', ours: true },
  restate: { label: 'Restate', package: '@restatedev/restate-server', durablePeer: true },
  dbos: { label: 'DBOS', package: '@dbos-inc/dbos-sdk', durablePeer: true },
  langgraph: { label: 'LangGraph', package: '@langchain/langgraph', durablePeer: true },
  'ai-sdk': { label: 'Vercel AI SDK', package: 'ai' },
  bare: { label: 'A bare loop' },
};

/** Each measured system's figures, with what is known of it. */
function systemsOf({ results, versions }) {
  return Object.entries(results.systems ?? {}).map(([name, figures]) => {
    const system = SYSTEMS[name];
    const version = versions[system.package]?.split('.', 2).join('.');
    const title = version ? `${system.label} ${version}` : system.label;
    return { ...system, ...figures, title, durable: Boolean(system.ours || system.durablePeer) };
  });
}

function describeSystems(run) {
  const systems = systemsOf(run);
  if (systems.length === 0) return undefined;
  const parts = (spreads) =>
    Object.entries(spreads)
      .map(([name, { median }]) => `${name} ${figure(median)}`)
      .join(', ');
  const figures = systems.map((system) => [
    system.durable ? system.title : `${system.title} (not durable)`,
    ...['turnsPerSecond', 'cpuMs', 'p50', 'p99', 'memoryMib'].map((key) => ranged(system[key])),
  ]);
  const shares = systems.map((system) => [
    system.title,
    parts(system.cpuByProcess),
    parts(system.harnessCpuMs),
  ]);
  return [
    table(
      ['System', 'Turns/s, 64 at a time', 'CPU ms per turn', 'p50 ms, alone', 'p99 ms, alone', 'MiB'],
      figures,
    ),
    table(['System', 'CPU ms per turn, by process', 'Not counted'], shares),
  ].join('\n\n');
}

module.exports = { describeSystems, systemsOf };
