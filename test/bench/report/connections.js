const { count, percent, ranged, table } = require('./format');

const LABELS = {
  secret: 'A secret, and no user',
  secretAndUser: 'A secret, and a user',
  connection: "The user's connection",
};

function describeConnections({ results: { connections } }) {
  if (!connections) return undefined;
  const rows = Object.entries(LABELS).map(([name, label]) => {
    const { turnsPerSecond, cpuMs } = connections[name];
    return [label, ranged(turnsPerSecond), ranged(cpuMs)];
  });
  return table(
    [`With ${count(connections.users)} users connected, a call with`, 'Calls/s', 'CPU ms per call'],
    rows,
  );
}

function judgeConnections({ secret, connection }) {
  const ratio = connection.turnsPerSecond.median / secret.turnsPerSecond.median;
  return [percent(ratio), ratio >= 0.8];
}

const CONNECTION_TABLES = { connections: describeConnections };

const CONNECTION_TARGETS = [
  {
    measure: 'A call with a connection, among 100,000 users',
    reach: '80% of the rate of one with a secret and no user',
    judge: ({ connections }) => connections && judgeConnections(connections),
  },
];

module.exports = { CONNECTION_TABLES, CONNECTION_TARGETS };
