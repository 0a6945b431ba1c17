// Runs the monitoring stack on loopback from the files in deploy/observability, with only the addresses changed.
const assert = require('node:assert/strict');
const { readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const yaml = require('yaml');
const { ServerProcess } = require('#servers');
const { freePort, until } = require('#testing');

const DEPLOY = join(__dirname, '../../deploy/observability');

const readYaml = (path) => yaml.parse(readFileSync(join(DEPLOY, path), 'utf8'));
const freeAddress = async () => `127.0.0.1:${await freePort()}`;

function writeYaml(folder, name, value) {
  writeFileSync(join(folder, name), yaml.stringify(value));
  return join(folder, name);
}

async function serve(name, program, args, readyUrl) {
  let output = '';
  const server = new ServerProcess({
    ...{ name, program, args, stopSignal: 'SIGKILL', abortSignal: 'SIGKILL' },
    prepare: () => ({ env: {} }),
    onOutput: (text) => (output = (output + text).slice(-4000)),
  });
  await server.start();
  await until(`${name} to be ready`, async () => {
    assert.ok(server.pid, `${name} has ended:\n${output}`);
    return (await fetch(readyUrl).catch(() => undefined))?.ok;
  });
  return server;
}

async function getJson(url) {
  const response = await fetch(url);
  const text = await response.text();
  assert.ok(response.ok, `${decodeURIComponent(url)} answered ${response.status}: ${text}`);
  return JSON.parse(text).data;
}

async function startJaeger(program) {
  const listeners = [
    'query.http-server.host-port',
    'query.grpc-server.host-port',
    'admin.http.host-port',
    'collector.zipkin.host-port',
    'collector.http-server.host-port',
    'collector.grpc-server.host-port',
    'http-server.host-port',
  ];
  const at = {};
  for (const flag of listeners) at[flag] = await freeAddress();
  // Nothing is sent to Jaeger's UDP listeners, so the system may choose their ports.
  for (const format of ['jaeger-binary', 'jaeger-compact', 'zipkin-compact'])
    at[`processor.${format}.server-host-port`] = '127.0.0.1:0';
  const url = `http://${at['query.http-server.host-port']}`;
  const args = Object.entries(at).map(([flag, address]) => `--${flag}=${address}`);
  args.push(`--reporter.grpc.host-port=${at['collector.grpc-server.host-port']}`);
  const server = await serve('Jaeger', program, args, `${url}/api/services`);
  return {
    url,
    zipkinUrl: `http://${at['collector.zipkin.host-port']}/api/v2/spans`,
    get: (path) => getJson(`${url}/api/${path}`),
    stop: () => server.stop(),
  };
}

async function startCollector(program, folder, jaeger) {
  const config = readYaml('otel-collector.yaml');
  const { grpc, http } = config.receivers.otlp.protocols;
  const { health_check: health } = config.extensions;
  for (const part of [grpc, http, health, config.exporters.otlp_grpc]) part.endpoint = await freeAddress();
  // This Jaeger is older than OTLP, so a second pipeline plays its OTLP port and hands the spans on.
  config.receivers['otlp/jaeger'] = {
    protocols: { grpc: { endpoint: config.exporters.otlp_grpc.endpoint } },
  };
  config.exporters.zipkin = { endpoint: jaeger.zipkinUrl };
  config.service.pipelines['traces/jaeger'] = { receivers: ['otlp/jaeger'], exporters: ['zipkin'] };
  const args = [`--config=${writeYaml(folder, 'collector.yaml', config)}`];
  const server = await serve('The collector', program, args, `http://${health.endpoint}`);
  return {
    grpcUrl: `http://${grpc.endpoint}`,
    httpUrl: `http://${http.endpoint}`,
    stop: () => server.stop(),
  };
}

async function startPrometheus(program, folder, targets) {
  const config = readYaml('prometheus/prometheus.yml');
  config.global = { scrape_interval: '3s', evaluation_interval: '3s' };
  config.rule_files = config.rule_files.map((file) => join(DEPLOY, 'prometheus', file));
  const [job] = config.scrape_configs;
  delete job.dns_sd_configs;
  job.static_configs = [{ targets }];
  const address = await freeAddress();
  const args = [
    `--config.file=${writeYaml(folder, 'prometheus.yml', config)}`,
    `--storage.tsdb.path=${join(folder, 'prometheus')}`,
    `--web.listen-address=${address}`,
    '--enable-feature=exemplar-storage',
  ];
  const server = await serve('Prometheus', program, args, `http://${address}/-/ready`);
  const get = (path, query) => getJson(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`);
  return {
    get,
    /** The numbers that an expression has now. A division by zero is no data. */
    values: async (query) =>
      (await get('query', { query })).result.map(({ value }) => Number(value[1])).filter(Number.isFinite),
    stop: () => server.stop(),
  };
}

module.exports = { DEPLOY, readYaml, startCollector, startJaeger, startPrometheus };
