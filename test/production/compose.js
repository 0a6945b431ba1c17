// Checks docker-compose.yml, and runs what it says for the secrets, NATS and the six services.
const assert = require('node:assert/strict');
const { existsSync, mkdirSync, readFileSync, rmSync } = require('node:fs');
const { join } = require('node:path');
const { connect } = require('nats');
const { SERVICES, TOOL_DEFAULTS } = require('#contracts');
const { ServerProcess, startPostgresServer } = require('#servers');
const { createClient, fakeEndpoint, temporaryDirectory, until } = require('#testing');
const { Container, image } = require('./container');
const { sandbox } = require('./sandbox');
const { assertSettingsSuit } = require('./settings');
const { attempt, main, TIMEOUT_MS, run, step, TOOLS } = require('./tools');
const { assertForecast, defineWeather } = require('./weather');

const OTHERS = ['secrets', 'nats', 'postgres', 'otel-collector', 'jaeger', 'prometheus', 'grafana'];
const volumes = temporaryDirectory().path;
const secret = (path) => readFileSync(join(volumes, `secret-${path}`), 'utf8').trim();

/** `variables` stand for a .env file. */
function readServices(variables = {}) {
  const args = ['--env-file', '/dev/null', 'config', '--format', 'json'];
  const { status, stdout, stderr } = attempt('docker-compose', args, {
    env: { PATH: process.env.PATH, ...variables },
  });
  assert.deepEqual([status, stderr], [0, '']);
  return JSON.parse(stdout.replaceAll('$$', () => '$')).services;
}

function mountsOf(service) {
  return service.volumes.map(({ type, source, target, read_only }) => {
    if (type === 'volume') mkdirSync((source = join(volumes, source)), { recursive: true });
    return { source, target, writable: !read_only };
  });
}

function containerOf(name, service, address) {
  const { entrypoint, command: args, environment: env, user } = service;
  return new Container({ name, entrypoint, args, env, user, address, mounts: mountsOf(service) });
}

function checkFile(services) {
  assert.deepEqual(Object.keys(services).sort(), [...SERVICES, ...OTHERS].sort());
  for (const [name, { ports = [], volumes = [], healthcheck, image: tag }] of Object.entries(services)) {
    for (const { host_ip } of ports) assert.equal(host_ip, '127.0.0.1', `A port of ${name}`);
    for (const { type, source } of volumes)
      assert(type !== 'bind' || existsSync(source), `${source} is missing`);
    assert(tag === services.secrets.image || healthcheck.test, `${name} has no health check`);
  }
  for (const name of SERVICES) {
    const { environment, volumes, stop_grace_period, depends_on, image: tag } = services[name];
    assert(
      tag === services.secrets.image && depends_on.secrets.restart,
      `An upgrade would not stop ${name} first`,
    );
    assertSettingsSuit(name, Object.keys(environment));
    for (const { target } of volumes) {
      const isUsed = Object.values(environment).some((value) => value.startsWith(`${target}/`));
      assert(isUsed, `${name} has ${target}, and no use for it`);
    }
    const [, minutes = 0, seconds] = /^(?:(\d+)m)?(\d+)s$/.exec(stop_grace_period);
    assert(minutes * 60 + Number(seconds) >= environment.TOOLBUS_DRAIN_MS / 1000 + 5);
    assert(environment.TOOLBUS_DRAIN_MS > TOOL_DEFAULTS.timeout_ms);
  }
}

async function makeSecrets(variables) {
  const container = containerOf('secrets', readServices(variables).secrets);
  return `${await container.runToEnd()} ${container.log}`;
}

async function checkSecrets() {
  const names = [
    'operator/key',
    'encryption/key',
    'postgres/password',
    'nats/password',
    'nats-client/password',
    'grafana/password',
  ];
  assert.match(await makeSecrets(), /^exit code 0/);
  const first = names.map(secret);
  assert.equal(new Set(first).size, names.length);
  await makeSecrets();
  assert.deepEqual(names.map(secret), first);

  assert.match(await makeSecrets({ TOOLBUS_SECRET_KEY: 'short' }), /^exit code 1/);
  const replaced = secret('encryption/key');
  const given = { TOOLBUS_SECRET_KEY: 'k'.repeat(32) };
  await makeSecrets(given);
  assert.deepEqual(
    [secret('encryption/key'), secret('encryption/previous')],
    [given.TOOLBUS_SECRET_KEY, replaced],
  );

  rmSync(join(volumes, 'secret-encryption'), { recursive: true });
  assert.match(await makeSecrets(), /^exit code 1/);
  assert.match(await makeSecrets(given), /^exit code 0/);
}

async function startServers({ nats, postgres }) {
  const programs = { source: join(TOOLS, 'bin'), target: '/opt/bin' };
  await new ServerProcess({
    name: 'nats',
    program: 'bwrap',
    args: sandbox({ mounts: [...mountsOf(nats), programs] }, nats.command),
    prepare: () => ({ env: { PATH: `/opt/bin:${process.env.PATH}` } }),
    readyText: 'Server is ready',
    abortSignal: 'SIGKILL',
  }).start();

  // In place of the image's entry point.
  const { POSTGRES_DB, POSTGRES_PASSWORD_FILE } = postgres.environment;
  const password = secret(POSTGRES_PASSWORD_FILE.replace('/secrets/', ''));
  const directory = join(volumes, 'postgres');
  const { url } = await startPostgresServer({ directory, password, port: 5432, durable: false });
  run('psql', [url, '-c', `CREATE DATABASE ${POSTGRES_DB}`]);

  for (const { healthcheck } of [nats, postgres]) {
    const [, program, ...args] = healthcheck.test;
    await until(`${program} to succeed`, () => attempt(program, args).status === 0);
  }
}

async function loadConsole(gateway) {
  const browser = createClient(gateway.url);
  const page = await browser.send('GET', '/', undefined, { accept: 'text/html' });
  const [, script] = /<script[^>]* src="([^"]+)"/.exec(page.text) ?? assert.fail(page.text);
  const { status, headers } = await browser.send('GET', new URL(script, gateway.url).pathname);
  assert.equal(status, 200);
  assert.match(headers['content-type'], /javascript/);
}

async function makeTurn(gateway) {
  const operator = createClient(gateway.url, secret('operator/key'));
  const { api_key } = await operator.post('/v1/tenants', { name: 'Compose', plan: 'master' });
  const tenant = createClient(gateway.url, api_key);
  await defineWeather(tenant);
  assertForecast(await tenant.post('/v1/turns', { agent: 'forecaster', input: 'Bergen' }));

  const client = await connect({
    servers: '127.0.0.1',
    user: 'client',
    pass: secret('nats-client/password'),
  });
  const reply = await client.request('toolbus.api.v1.tools.list', '{}', { timeout: TIMEOUT_MS });
  assert.equal(reply.json().code, 'unauthenticated');
}

main(async () => {
  await step('docker-compose config accepts the file, and the services read every setting in it', () =>
    checkFile(readServices()),
  );
  await step('Secrets are made once, kept, replaced safely, and missed when lost', checkSecrets);

  const services = readServices({ TOOLBUS_EGRESS_ALLOW: '127.0.0.1' });
  await step('NATS and PostgreSQL start with those secrets, and pass their health checks', () =>
    startServers(services),
  );

  const collector = await fakeEndpoint({ body: '' });
  // The image's health check asks 127.0.0.1.
  const containers = SERVICES.map((name) => {
    const service = structuredClone(services[name]);
    const endpoint = new URL(service.environment.OTEL_EXPORTER_OTLP_ENDPOINT);
    service.environment.OTEL_EXPORTER_OTLP_ENDPOINT = Object.assign(endpoint, {
      port: new URL(collector.url).port,
    }).href;
    return containerOf(name, service, name === 'gateway' ? '127.0.0.1' : undefined);
  });
  const gateway = containers[SERVICES.indexOf('gateway')];
  await step('The six services start from the image, read-only and not as root', async () => {
    assert.notEqual(gateway.exec(image.healthcheck).status, 0);
    await Promise.all(containers.map((container) => container.start()));
    for (const container of containers) {
      await container.until('to be ready', () => container.answers('/readyz'));
      assert.equal(container.uid, 1000);
      assert(await container.answers('/metrics', container.env.TOOLBUS_METRICS_PORT));
    }
    assert.equal(gateway.exec(image.healthcheck).status, 0);
    assert.match(gateway.exec(['touch', 'package.json']).stderr, /Read-only|denied/);
  });
  await step('They make a turn, and answer an outside NATS client', () => makeTurn(gateway));
  await step('The gateway serves the console', () => loadConsole(gateway));
  await step('They stop on SIGTERM, having exported their spans', async () => {
    await Promise.all(containers.map((container) => container.terminate(70)));
    assert(collector.requests.some(({ text }) => text.includes('toolbus-executor')));
  });
});
