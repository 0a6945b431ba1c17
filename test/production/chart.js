// Checks the Helm chart against its schema, the services' own reading of settings, and a real kube-apiserver.
const assert = require('node:assert/strict');
const { readFileSync } = require('node:fs');
const { join } = require('node:path');
const { parse } = require('yaml');
const { readConfig, readMigrationConfig } = require('#config');
const { messagesOwnedBy, SERVICES, TOOL_DEFAULTS } = require('#contracts');
const { makeCertificate, temporaryDirectory, until } = require('#testing');
const { startApiServer } = require('./api-server');
const { checkUpgradeFromFormat1, installOrUpgrade } = require('./chart-upgrades');
const { CHART, componentOf, objectIn, render, workloadsIn } = require('./helm');
const { envOf, mountsOf } = require('./pod-inputs');
const { assertSettingsSuit } = require('./settings');
const { attempt, main, TIMEOUT_MS, ROOT, run, step, TOOLS } = require('./tools');

const EVERYTHING_FILE = join(__dirname, 'everything.yaml');
const EVERYTHING = parse(readFileSync(EVERYTHING_FILE, 'utf8'));

/** Each with the word that its refusal must name. */
const BAD_VALUES = [
  ['replicaCount=2', 'replicaCount'],
  ['services.executer.replicas=2', 'executer'],
  ['services.executor.drainSeconds=30s', 'drainSeconds'],
  ['services.executor.autoscaling.minReplicas=9', 'minReplicas'],
  ['defaults.autoscaling.mode=auto', 'mode'],
  ['defaults.autoscaling.mode=keda', 'keda.prometheusUrl'],
  ['defaults.env.TOOLBUS_PORT=80', 'TOOLBUS_PORT'],
  ['defaults.resources.limits.memory=1GB', 'memory'],
  ['nats.streamReplicas=7', 'streamReplicas'],
  ['publicUrl=bus.example', 'publicUrl'],
  ['egressAllow={http://crm.lan}', 'egressAllow'],
  ['egressAllow={crm.lan:80}', 'egressAllow'],
  ['files.s3.bucket=s3://files', 'bucket'],
  ['files.s3.endpoint=http://seaweedfs:8333', 'files.s3.bucket'],
  ['image.repository=toolbus:1', 'repository'],
  ['podSecurityContext.runAsUser=0', 'runAsUser'],
  ['ingress.http.host=bus.example,ingress.grpc.host=bus.example', 'ingress.grpc.host'],
];

function exampleSecrets() {
  const { certFile, keyFile } = makeCertificate(temporaryDirectory().path, 'example');
  const [cert, key] = [certFile, keyFile].map((path) => readFileSync(path));
  return {
    toolbus: {
      NATS_URL: 'tls://toolbus:password@nats:4222',
      DATABASE_URL: 'postgres://shared@postgres/toolbus',
      TOOLBUS_ADMIN_KEY: 'a'.repeat(16),
      TOOLBUS_STRIPE_KEY: 'rk_test_not_a_real_key',
      TOOLBUS_S3_ACCESS_KEY_ID: 'key-id',
      TOOLBUS_S3_SECRET_ACCESS_KEY: 'not-a-real-key',
      TOOLBUS_SECRET_KEY: 's'.repeat(32),
    },
    'postgres-app': { uri: 'postgres://app@postgres/toolbus' },
    'executor-role': { uri: 'postgres://executor@postgres/toolbus' },
    authority: { 'ca.crt': cert },
    client: { 'tls.crt': cert, 'tls.key': key },
  };
}

/** Gives each component's settings as the product reads them. */
function readSettings(objects, secrets) {
  const configs = {};
  for (const workload of workloadsIn(objects)) {
    const [name, pod] = [componentOf(workload), workload.spec.template.spec];
    // It runs a script of the chart's, and no service.
    if (name === 'stop-old') continue;
    assertSettingsSuit(
      name,
      pod.containers[0].env.map((entry) => entry.name),
    );
    const env = envOf(pod, secrets);
    for (const { source, target } of mountsOf(pod, secrets)) {
      for (const variable in env) env[variable] = env[variable].replace(`${target}/`, `${source}/`);
    }
    const config = (configs[name] = name === 'migrate' ? readMigrationConfig(env) : readConfig(env, [name]));
    if (name === 'migrate') continue;
    const [{ ports, lifecycle }] = pod.containers;
    const listening = { http: config.port, grpc: config.grpcPort, metrics: config.metricsPort };
    for (const port of ports) assert.equal(port.containerPort, listening[port.name]);
    const preStop = lifecycle?.preStop.sleep.seconds ?? 0;
    assert(pod.terminationGracePeriodSeconds >= preStop + config.drainMs / 1000 + 5);
  }
  assert.deepEqual(Object.keys(configs).sort(), [...SERVICES, 'migrate'].sort());
  return configs;
}

function checkValuesTakeEffect() {
  const secrets = exampleSecrets();
  const plain = readSettings(render(), secrets);
  assert.equal(plain.gateway.natsReplicas, 3);
  assert.deepEqual([plain.orchestrator.s3Bucket, plain.orchestrator.storageBytes], [undefined, 10 * 2 ** 30]);
  assert(plain.executor.drainMs > TOOL_DEFAULTS.timeout_ms);

  const objects = render(EVERYTHING);
  const { gateway, executor, billing, registry, orchestrator } = readSettings(objects, secrets);
  assert.deepEqual([gateway.publicUrl, executor.publicUrl], Array(2).fill('https://bus.example'));
  assert.deepEqual([gateway.tenantWaits, gateway.otelServiceName], [1_000_000, 'a$(HOME)']);
  assert.equal(gateway.traceUrl, EVERYTHING.tracing.traceUrl);
  assert.deepEqual([registry.plans, billing.stripeMeters], [EVERYTHING.plans, EVERYTHING.stripe.meters]);
  assert.deepEqual([executor.logLevel, billing.logLevel], ['debug', 'info']);
  assert.match(executor.databaseUrl, /executor@.*sslkey=.*verify-full/);
  assert.match(billing.databaseUrl, /app@/);
  const { storageBytes, s3Bucket, s3Endpoint, s3Region, s3Prefix, s3AccessKeyId } = orchestrator;
  assert.deepEqual(
    [storageBytes, s3Bucket, s3Endpoint, s3Region, s3Prefix, s3AccessKeyId],
    [50 * 2 ** 30, 'toolbus-files', EVERYTHING.files.s3.endpoint, 'eu-1', 'live/', 'key-id'],
  );
  const withRole = render({ files: { s3: { bucket: 'toolbus-files', useAccessKey: false } } });
  assert.equal(readSettings(withRole, secrets).orchestrator.s3AccessKeyId, undefined);
  assert.match(JSON.stringify(objectIn(withRole, 'NetworkPolicy', 'orchestrator').spec.egress), /"port":443/);

  assert.equal(objectIn(objects, 'Deployment', 'synthesizer').spec.replicas, 3);
  assert.equal(objectIn(objects, 'Deployment', 'executor').spec.replicas, undefined);
  assert.equal(objectIn(objects, 'PodDisruptionBudget', 'synthesizer'), undefined);
  const egressOf = (name) => JSON.stringify(objectIn(objects, 'NetworkPolicy', name).spec.egress);
  for (const name of ['registry', 'orchestrator', 'executor', 'billing']) {
    assert.match(egressOf(name), /6432.*4317.*0\.0\.0\.0\/0.*192\.168\.1\.5\/32.*fd00::1\/128.*crm/);
  }
  for (const name of ['gateway', 'synthesizer']) assert.doesNotMatch(egressOf(name), /6432|ipBlock/);
  assert.deepEqual(
    SERVICES.filter((name) => /seaweedfs.*8333/.test(egressOf(name))),
    ['orchestrator'],
  );

  // Only a service that takes events, or relays usage, has a backlog to scale on.
  const scaled = render({ defaults: { autoscaling: { mode: 'keda' } }, keda: EVERYTHING.keda });
  for (const name of SERVICES) {
    const hasBacklog = name === 'billing' || messagesOwnedBy(name).some(({ kind }) => kind === 'event');
    const { triggers } = objectIn(scaled, 'ScaledObject', name).spec;
    assert.equal(triggers.length, hasBacklog ? 2 : 1, `The triggers of ${name}`);
  }
}

function apply(namespace, items, ...flags) {
  const args = [
    'apply',
    '--server-side',
    '--validate=strict',
    '--warnings-as-errors',
    '-n',
    namespace,
    '-f',
    '-',
  ];
  return run('kubectl', [...args, ...flags], {
    input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });
}

function makeRestrictedNamespace(name) {
  const labels = {
    'pod-security.kubernetes.io/enforce': 'restricted',
    'pod-security.kubernetes.io/warn': 'restricted',
  };
  apply(name, [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } },
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'default' } },
  ]);
}

/** The level is enforced on pods alone, and there is no controller to make them. */
function checkAdmission(namespace, values, release) {
  makeRestrictedNamespace(namespace);
  const objects = render(values, { namespace, release });
  apply(namespace, objects);
  const pods = workloadsIn(objects).map(({ metadata: { name }, spec: { template } }) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...template.metadata, name },
    spec: template.spec,
  }));
  apply(namespace, pods);

  const [lax] = pods;
  lax.metadata.name = 'lax';
  delete lax.spec.containers[0].securityContext;
  assert.throws(() => apply(namespace, [lax]), /violates PodSecurity "restricted/);
}

main(async () => {
  await step('helm lint passes', () => {
    run('helm', ['lint', '--strict', CHART]);
    run('helm', ['lint', '--strict', CHART, '--values', EVERYTHING_FILE]);
    const { appVersion } = parse(readFileSync(join(ROOT, CHART, 'Chart.yaml'), 'utf8'));
    assert.equal(appVersion, require('../../package.json').version);
  });
  await step(`${BAD_VALUES.length} bad values are refused by name`, () => {
    for (const [value, word] of BAD_VALUES) {
      const { status, stderr } = attempt('helm', ['template', CHART, '--set', value]);
      assert(status !== 0 && stderr.includes(word), `${value} gave: ${stderr}`);
    }
  });
  await step('The services read and accept every setting, and values take effect', checkValuesTakeEffect);
  const server = await step(
    'kube-apiserver starts, with the definitions of KEDA and the Prometheus Operator',
    async () => {
      const started = await startApiServer();
      run('kubectl', ['apply', '--server-side', '-f', join(TOOLS, 'crds')]);
      const isServed = (kind) => attempt('kubectl', ['get', kind]).status === 0;
      await until('the new kinds', () => ['scaledobjects', 'podmonitors'].every(isServed), TIMEOUT_MS);
      return started;
    },
  );
  await step('A restricted namespace admits the defaults', () => checkAdmission('defaults', {}, 'toolbus'));
  await step('It admits everything turned on, under the longest release name', () =>
    checkAdmission('everything', EVERYTHING, 'r'.repeat(53)),
  );
  await step('helm installs and upgrades, each time after the migration', async () => {
    makeRestrictedNamespace('release');
    await installOrUpgrade('release');
    await installOrUpgrade('release', '--values', EVERYTHING_FILE);
  });
  await step(
    "An upgrade from the release's chart stops the old pods first, and the next one does not",
    async () => {
      makeRestrictedNamespace('format-1');
      await checkUpgradeFromFormat1('format-1', server, '--values', EVERYTHING_FILE);
    },
  );
});
