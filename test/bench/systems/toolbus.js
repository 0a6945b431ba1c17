const { randomUUID } = require('node:crypto');
const { join, relative } = require('node:path');
const { connect } = require('nats');
const { SERVICES } = require('#contracts');
const { freePort } = require('#servers');
const { createClient, isReady, PROJECT_ROOT, startNats, TOOLBUS_COMMAND, until } = require('#testing');
const { Caller } = require('../load/caller');
const { ScriptedTenant } = require('../load/scripted-tenant');
const { PROFILER_ARGS, startProfile } = require('../profiling');
const { sum } = require('../statistics');
const { PROMPT, TOOL } = require('../workload');
const { startDatabase, startProgram } = require('./programs');

const START_TIMEOUT_MS = 180_000;
const SMALL_HEAP = '--max-old-space-size=512';
const PRICE = { input_micros_per_million_tokens: 3_000_000, output_micros_per_million_tokens: 15_000_000 };

/** Which services each process runs, by the name of the process. */
const ONE_PROCESS = { toolbus: ['all'] };
const SIX_PROCESSES = Object.fromEntries(SERVICES.map((service) => [service, [service]]));

/** `toolbus serve` at its default settings, with a NATS and a PostgreSQL of its own. */
class Toolbus {
  #programs = {};
  #callers = [];
  #endProfile;

  static async start(bench, name, { layout = ONE_PROCESS, nodeArgs = [], env, tenant } = {}) {
    const toolbus = new Toolbus();
    const database = await startDatabase(bench);
    const nats = await startNats();
    bench.atEnd(nats.stop);
    Object.assign(bench.versions, { postgres: database.version, nats: await versionOf(nats) });
    Object.assign(toolbus, { bench, name, nodeArgs, database, nats });
    toolbus.env = {
      NATS_URL: nats.url,
      DATABASE_URL: database.url,
      TOOLBUS_ADMIN_KEY: randomUUID(),
      TOOLBUS_SECRET_KEY: randomUUID(),
      TOOLBUS_EGRESS_ALLOW: '127.0.0.1',
      ...env,
    };
    await Promise.all(Object.entries(layout).map((entry) => toolbus.serve(...entry)));
    toolbus.caller = await toolbus.addTenant(tenant);
    return toolbus;
  }

  get servicePids() {
    return Object.fromEntries(Object.entries(this.#programs).map(([name, { pid }]) => [name, pid]));
  }

  get pids() {
    return { ...this.servicePids, postgres: this.database.postgres.pid, nats: this.nats.nodes[0].pid };
  }

  get completed() {
    return sum(this.#callers.map(({ completed }) => completed));
  }

  /** Resolves when a process of the services ends, with words that say which and how. */
  get firstExit() {
    const exits = Object.entries(this.#programs).map(
      async ([name, { ended }]) => `${name} ended (${await ended}).`,
    );
    return Promise.race(exits);
  }

  async untilReady() {
    await Promise.all(Object.values(this.#programs).map(untilReady));
  }

  async serve(name, services) {
    const ports = { TOOLBUS_PORT: String(await freePort()), TOOLBUS_GRPC_PORT: String(await freePort()) };
    const url = `http://127.0.0.1:${ports.TOOLBUS_PORT}`;
    const command = join(this.bench.build ?? PROJECT_ROOT, relative(PROJECT_ROOT, TOOLBUS_COMMAND));
    const args = [
      ...this.nodeArgs,
      ...(this.bench.profile ? PROFILER_ARGS : []),
      command,
      'serve',
      ...services,
    ];
    const recipe = { args, env: { ...this.env, ...ports }, cwd: this.bench.directory };
    const program = await startProgram(this.bench, `${this.name}.${name}`, recipe);
    this.#programs[name] = Object.assign(program, { url });
    if (services.includes('all') || services.includes('gateway')) this.url = url;
    await untilReady(program);
  }

  /** Stops the services, and leaves NATS and PostgreSQL running. */
  async stop() {
    await Promise.all(Object.values(this.#programs).map((program) => program.stop()));
  }

  async startAgain() {
    for (const program of Object.values(this.#programs))
      await program.start().then(() => untilReady(program));
  }

  /** Gives a caller of a new tenant's agent. The queries go to the fakes, and `tool: null` leaves it out. */
  async addTenant({ limits, modelQuery = '', webhookQuery = '', tool = {} } = {}) {
    const { url: fakes } = this.bench.fakes;
    const key = await this.#createTenant(limits);
    const api = createClient(this.url, key);
    await api.put('/v1/secrets/MODEL_KEY', { value: randomUUID() });
    await api.put('/v1/models/main', {
      provider: 'openai-compatible',
      model: 'fake',
      base_url: `${fakes}/v1${modelQuery}`,
      api_key: '{secrets.MODEL_KEY}',
      price: PRICE,
    });
    const { name, ...definition } = TOOL;
    const target = { type: 'webhook', url: `${fakes}/orders${webhookQuery}` };
    if (tool) await api.put(`/v1/tools/${name}`, { ...definition, target, ...tool });
    await api.put('/v1/agents/shop', { model: 'main', prompt: PROMPT, tools: tool ? [name] : [] });

    const caller = new Caller({ url: this.url, path: '/v1/turns', key, fields: { agent: 'shop' } });
    this.bench.atEnd(() => caller.close());
    this.#callers.push(Object.assign(caller, { api }));
    return caller;
  }

  async addScriptedTenant(server) {
    return new ScriptedTenant(this.url, await this.#createTenant(), server);
  }

  /** Gives the tenant's API key. */
  async #createTenant(limits) {
    const operator = createClient(this.url, this.env.TOOLBUS_ADMIN_KEY);
    const tenant = await operator.post('/v1/tenants', { name: 'Bookshop', plan: 'master', limits });
    return tenant.api_key;
  }

  async startProfile() {
    if (this.bench.profile) this.#endProfile = await startProfile(this.bench, this);
  }

  async finish(caller) {
    await this.#endProfile?.();
    await this.checkUsage(caller);
  }

  /** Fails unless billing counts each of the caller's turns once. */
  async checkUsage({ api, completed, modelRequests } = this.caller) {
    const usage = await until(`billing to count ${completed} turns`, async () => {
      const usage = await api.get('/v1/usage');
      return usage.tool_calls >= completed && usage.model_calls >= modelRequests * completed && usage;
    });
    if (usage.tool_calls !== completed || usage.model_calls !== modelRequests * completed) {
      throw new Error(`${completed} turns were counted as ${JSON.stringify(usage)}.`);
    }
  }
}

async function versionOf(nats) {
  const connection = await connect(nats.connectionOptions);
  const { version } = connection.info;
  await connection.close();
  return version;
}

function untilReady(program) {
  const probe = () => {
    if (!program.pid) throw new Error(`${program.name} has ended. See its log in .cache/bench.`);
    return isReady(program.url);
  };
  return until(`${program.name} to be ready`, probe, START_TIMEOUT_MS);
}

module.exports = { SIX_PROCESSES, SMALL_HEAP, Toolbus };
