const { randomUUID } = require('node:crypto');
const { join } = require('node:path');
const { connect } = require('nats');
const { freePort, ServerProcess } = require('#servers');
const { createClient, createDatabase, isReady, neutralEnv, startNats, until } = require('#testing');

const START_TIMEOUT_MS = 180_000;

const commandIn = (root) => join(root, 'dist/services/cli/src/main.js');

/** A database, a NATS server and settings, which processes of any version can share. */
class Installation {
  /** Of the running gateways. */
  urls = [];
  log = '';
  processes = [];

  static async start({ databaseParameters = '' } = {}) {
    const [database, nats, port] = await Promise.all([createDatabase(), startNats(), freePort()]);
    const env = {
      NATS_URL: nats.url,
      DATABASE_URL: database.url + databaseParameters,
      TOOLBUS_PORT: String(port),
      TOOLBUS_PUBLIC_URL: `http://127.0.0.1:${port}`,
      TOOLBUS_ADMIN_KEY: `operator-${randomUUID()}`,
      TOOLBUS_SECRET_KEY: `secret-${randomUUID()}`,
      TOOLBUS_EGRESS_ALLOW: '127.0.0.0/8',
      TOOLBUS_SWEEP_MS: '1000',
      TOOLBUS_ACCEPT_CONCURRENCY: '5000',
    };
    return Object.assign(new Installation(), { database, nats, env, sql: database.sql });
  }

  /** Starts the `toolbus` command of the build in `root`. */
  async spawn(root, args, { preload, env } = {}) {
    const child = new ServerProcess({
      name: `toolbus ${args.join(' ')}`,
      program: process.execPath,
      args: [...(preload ? ['--require', preload] : []), commandIn(root), ...args],
      prepare: () => ({ env: { ...neutralEnv(), ...this.env, ...env } }),
      stopSignal: 'SIGTERM',
      abortSignal: 'SIGKILL',
      onOutput: (text) => (this.log += text),
    });
    this.processes.push(child);
    await child.start();
    return child;
  }

  /** Runs every service in one process, and waits until it is ready. */
  async serve(root, options = {}) {
    const child = await this.spawn(root, ['serve', 'all'], options);
    const url = `http://127.0.0.1:${options.env?.TOOLBUS_PORT ?? this.env.TOOLBUS_PORT}`;
    const probe = () => {
      if (!child.pid) throw new Error(`${root} ended at start:\n${this.log.slice(-4000)}`);
      return isReady(url);
    };
    await until(`${root} to be ready`, probe, START_TIMEOUT_MS);
    this.urls.push(url);
    void child.ended.then(() => this.urls.splice(this.urls.indexOf(url), 1));
    return child;
  }

  client(key = this.env.TOOLBUS_ADMIN_KEY) {
    return createClient(this.env.TOOLBUS_PUBLIC_URL, key);
  }

  async tenant(fields) {
    const made = await this.client().post('/v1/tenants', { plan: 'master', ...fields });
    return {
      ...this.client(made.api_key),
      id: made.id,
      apiKey: made.api_key,
      webhookSecret: made.webhook_secret,
    };
  }

  /** The subjects of the events that JetStream holds for want of an acknowledgement. */
  async pendingSubjects() {
    const connection = await connect(this.nats.connectionOptions);
    try {
      const { streams } = await connection.jetstreamManager();
      const { state } = await streams.info('TOOLBUS_EVENTS', { subjects_filter: '>' });
      return Object.keys(state.subjects ?? {});
    } finally {
      await connection.close();
    }
  }

  async deadLetters() {
    return (await this.client().get('/v1/dead-letters')).data;
  }

  async stop() {
    await Promise.all(this.processes.map((child) => child.kill()));
    await Promise.all([this.nats.stop(), this.database.drop()]);
  }
}

module.exports = { commandIn, Installation };
