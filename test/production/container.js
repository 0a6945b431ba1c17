const assert = require('node:assert/strict');
const { existsSync, readdirSync, readFileSync, statSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { ServerProcess } = require('#servers');
const { createClient, temporaryDirectory, until } = require('#testing');
const { sandbox } = require('./sandbox');
const { attempt, IMAGE, TIMEOUT_MS, TOOLS } = require('./tools');

assert(existsSync(IMAGE), 'Run `.ci/production image` first.');
const image = JSON.parse(readFileSync(join(IMAGE, 'config.json'), 'utf8'));
const BWRAP = join(TOOLS, 'servers/bin/bwrap');

const HOSTS = join(temporaryDirectory().path, 'hosts');
writeFileSync(HOSTS, '127.0.0.1 localhost nats postgres otel-collector misnamed\n', { mode: 0o644 });

let addresses = 0;

function childOf(parent) {
  const parentOf = (pid) => {
    try {
      return Number(/^PPid:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
    } catch {
      return undefined;
    }
  };
  return readdirSync('/proc')
    .map(Number)
    .find((pid) => pid && parentOf(pid) === parent);
}

/** A process that sees only the built image and its own mounts. It listens on a loopback address of its own. */
class Container {
  log = '';

  constructor({ name, entrypoint, args, env, mounts = [], user = image.user, address }) {
    this.name = name;
    this.address = address ?? `127.0.1.${++addresses}`;
    this.url = `http://${this.address}:8080`;
    this.env = { ...image.env, ...env, TOOLBUS_HOST: this.address };
    const app = { source: join(IMAGE, image.workdir), target: image.workdir };
    this.place = {
      workdir: image.workdir,
      user,
      mounts: [app, { source: HOSTS, target: '/etc/hosts' }, ...mounts],
    };
    this.process = new ServerProcess({
      name,
      program: BWRAP,
      args: sandbox(this.place, [...(entrypoint ?? image.entrypoint), ...(args ?? [])]),
      prepare: () => ({ env: this.env }),
      abortSignal: 'SIGKILL',
      onOutput: (text) => (this.log += text),
    });
  }

  /** Below bubblewrap and its init process. */
  get pid() {
    return childOf(childOf(this.process.pid));
  }

  get uid() {
    return statSync(`/proc/${this.pid}`).uid;
  }

  async start() {
    await this.process.start();
    return this;
  }

  async runToEnd() {
    await this.start();
    return this.process.ended;
  }

  async answers(path, port = 8080) {
    const reply = createClient(`http://${this.address}:${port}`).send('GET', path);
    return (await reply.catch(() => undefined))?.status === 200;
  }

  async until(what, probe) {
    const whileAlive = async () =>
      (await probe()) || (!this.process.pid && assert.fail(`${this.name} ended:\n${this.log.slice(-4000)}`));
    await until(`${this.name} ${what}`, whileAlive, TIMEOUT_MS);
  }

  exec(command, env) {
    return attempt(BWRAP, sandbox(this.place, command), { env: { ...this.env, ...env } });
  }

  /** Sends SIGTERM, and fails unless the process ends well before it would have been killed. */
  async terminate(graceSeconds) {
    process.kill(this.pid, 'SIGTERM');
    const impatience = setTimeout(() => this.process.signal('SIGKILL'), graceSeconds * 1000);
    const end = await this.process.ended;
    clearTimeout(impatience);
    assert.equal(end, 'exit code 0', `${this.name} ended with ${end}:\n${this.log.slice(-4000)}`);
  }
}

module.exports = { Container, image };
