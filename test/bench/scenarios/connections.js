const { LoneCaller } = require('../load/lone-caller');
const { interleave, measureLoad, warmUp, WIDTH } = require('../measuring/rounds');
const { sum } = require('../statistics');
const { Toolbus } = require('../systems/toolbus');
const { tokenOf } = require('../workload');

const DAY_SECONDS = 86_400;
const TENANT = 'the-shop';

const userAt = (index) => `user-${String(index).padStart(7, '0')}`;

async function defineTools(api, fakesUrl) {
  await api.put('/v1/secrets/MAIL', { value: tokenOf(TENANT) });
  await api.put('/v1/connectors/mail', {
    type: 'oauth2',
    authorization_url: `${fakesUrl}/authorize`,
    token_url: `${fakesUrl}/token`,
    client_id: 'bookshop',
  });
  const keys = { with_secret: '{secrets.MAIL}', with_connection: '{connections.mail}' };
  for (const [name, key] of Object.entries(keys)) {
    await api.put(`/v1/tools/${name}`, {
      parameters: { type: 'object', properties: { owner: { type: 'string' } }, required: ['owner'] },
      target: { type: 'webhook', url: `${fakesUrl}/inbox`, api_key: key },
    });
  }
}

async function connectUsers(api, count) {
  let next = 0;
  const connectSome = async () => {
    while (next < count) {
      const user = userAt(next++);
      const tokens = {
        access_token: tokenOf(user),
        refresh_token: tokenOf(`${user}-again`),
        expires_in: DAY_SECONDS,
      };
      await api.put(`/v1/users/${user}/connections/mail`, tokens);
    }
  };
  await Promise.all(Array.from({ length: WIDTH }, connectSome));
}

/** Standalone calls with the connection of one among many users, beside calls with the tenant's secret. */
async function connections(bench) {
  const users = bench.sizes.connectedUsers;
  const toolbus = await Toolbus.start(bench, 'connections');
  const { api, url, key } = toolbus.caller;
  await defineTools(api, bench.fakes.url);
  bench.say(`Connecting ${users} users`);
  await connectUsers(api, users);
  // Otherwise this work would fall on whichever rounds came first.
  await toolbus.database.sql('VACUUM (ANALYZE)');
  await toolbus.database.sql('CHECKPOINT');

  const anyUser = () => userAt(Math.floor(Math.random() * users));
  const bodies = {
    secret: () => ({ tool: 'with_secret', arguments: { owner: TENANT } }),
    secretAndUser: () => ({ tool: 'with_secret', arguments: { owner: TENANT }, user: anyUser() }),
    connection: (user = anyUser()) => ({ tool: 'with_connection', arguments: { owner: user }, user }),
  };
  const systems = {};
  for (const [name, nextBody] of Object.entries(bodies)) {
    const caller = new LoneCaller({ url, key, nextBody });
    bench.atEnd(() => caller.close());
    systems[name] = { caller, pids: toolbus.pids };
    // They share one process, and most of its code.
    await warmUp(bench, { ...systems[name], timeShare: 1 / 2 });
  }
  await toolbus.startProfile();
  const figures = await interleave(bench.sizes.rounds, systems, (system) => measureLoad(bench, system));
  const completed = sum(Object.values(systems).map(({ caller }) => caller.completed));
  await toolbus.finish({ api, completed, modelRequests: 0 });
  return { connections: { users, ...figures } };
}

module.exports = { connections };
