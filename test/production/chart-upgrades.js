// Runs Helm against the API server. There is no Job controller and no node, so this code stands in for both.
const assert = require('node:assert/strict');
const { execFile } = require('node:child_process');
const { chmodSync, copyFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { promisify } = require('node:util');
const { SERVICES } = require('#contracts');
const { temporaryDirectory, until } = require('#testing');
const { prepareRelease } = require('../upgrade/release');
const { startDeploymentControllers } = require('./api-server');
const { CHART } = require('./helm');
const { sandbox } = require('./sandbox');
const { TIMEOUT_MS, ROOT, run } = require('./tools');

const execute = promisify(execFile);
const kubectl = (namespace, ...args) => run('kubectl', ['-n', namespace, ...args]);
const list = (namespace, ...args) => JSON.parse(kubectl(namespace, 'get', ...args, '-o', 'json')).items;
const namesOf = (objects) => objects.map(({ metadata }) => metadata.name.replace('toolbus-', '')).sort();
const deploymentField = (namespace, field) =>
  list(namespace, 'deployments').map(({ metadata }) => metadata[field]);

function startHelm(namespace, flags) {
  return execute('helm', ['upgrade', '--install', 'toolbus', CHART, '-n', namespace, ...flags], {
    cwd: ROOT,
  });
}

/** Waits for the Job that Helm is waiting for. */
async function nextJob(namespace, helm) {
  const unfinished = () => list(namespace, 'jobs').find(({ status }) => !status.succeeded);
  return Promise.race([until('a Job', unfinished, TIMEOUT_MS), helm]);
}

function completeJob({ metadata: { namespace, name } }) {
  const now = new Date().toISOString();
  const conditions = ['SuccessCriteriaMet', 'Complete'].map((type) => ({ type, status: 'True' }));
  const patch = JSON.stringify({ status: { startTime: now, completionTime: now, succeeded: 1, conditions } });
  kubectl(namespace, 'patch', `job/${name}`, '--subresource=status', '--type=merge', '-p', patch);
}

/** Helm must run no Job but the migration, and hold the Deployments back until that is done. */
async function installOrUpgrade(namespace, ...flags) {
  const before = deploymentField(namespace, 'generation');
  const helm = startHelm(namespace, flags);
  const job = await nextJob(namespace, helm);
  assert.equal(job.metadata.name, 'toolbus-migrate');
  assert.deepEqual(deploymentField(namespace, 'generation'), before);
  completeJob(job);
  await helm;
  assert.notDeepEqual(deploymentField(namespace, 'generation'), before);
}

/** Runs the Job's command as its pod would, with only its service account's rights. */
function runPod({ metadata, spec: { template } }, { host, port, authorityFile }) {
  const { serviceAccountName, automountServiceAccountToken, containers } = template.spec;
  assert(automountServiceAccountToken);
  const source = temporaryDirectory().path;
  writeFileSync(
    join(source, 'token'),
    kubectl(metadata.namespace, 'create', 'token', serviceAccountName).trim(),
  );
  copyFileSync(authorityFile, join(source, 'ca.crt'));
  for (const name of ['.', 'token', 'ca.crt']) chmodSync(join(source, name), 0o755);
  const mounts = [
    { source, target: '/var/run/secrets/kubernetes.io/serviceaccount' },
    { source: '/etc/hosts', target: '/etc/hosts' },
  ];
  const env = {
    PATH: `/usr/local/bin:${process.env.PATH}`,
    KUBERNETES_SERVICE_HOST: host,
    KUBERNETES_SERVICE_PORT: port,
    ...Object.fromEntries(containers[0].env.map(({ name, value }) => [name, value])),
  };
  return execute('bwrap', sandbox({ mounts, user: '1000:1000' }, containers[0].command), { env });
}

async function checkUpgradeFromFormat1(namespace, server, ...flags) {
  run('helm', [
    'install',
    'toolbus',
    join(await prepareRelease(), CHART),
    '-n',
    namespace,
    '--no-hooks',
    // The release's chart does not know the newer values.
    '--skip-schema-validation',
    ...flags,
  ]);
  await startDeploymentControllers();
  const podsOf = (service) => list(namespace, 'pods', '-l', `app.kubernetes.io/component=${service}`);
  await until('the old pods', () => SERVICES.every((service) => podsOf(service).length > 0), TIMEOUT_MS);
  // A finalizer keeps this pod, as a long drain would.
  const draining = `pod/${podsOf('executor')[0].metadata.name}`;
  const setFinalizers = (finalizers) =>
    kubectl(namespace, 'patch', draining, '--type=merge', '-p', JSON.stringify({ metadata: { finalizers } }));
  setFinalizers(['toolbus.test/draining']);

  const helm = startHelm(namespace, flags);
  const job = await nextJob(namespace, helm);
  assert.equal(job.metadata.name, 'toolbus-stop-old');

  const pod = runPod(job, server);
  const remaining = () => namesOf(list(namespace, 'deployments'));
  const hasBegun = () =>
    podsOf('executor')[0].metadata.deletionTimestamp && !remaining().includes('orchestrator');
  await Promise.race([until('the executor to drain', hasBegun, TIMEOUT_MS), pod]);
  assert.deepEqual(remaining(), ['billing', 'executor', 'registry', 'synthesizer']);
  setFinalizers(null);
  await pod;
  assert.deepEqual([remaining(), list(namespace, 'pods')], [[], []]);
  completeJob(job);

  const migration = await nextJob(namespace, helm);
  assert.deepEqual([migration.metadata.name, remaining()], ['toolbus-migrate', []]);
  completeJob(migration);
  await helm;
  assert.deepEqual(remaining(), SERVICES.toSorted());
  assert.deepEqual(list(namespace, 'roles,rolebindings'), []);

  const uids = deploymentField(namespace, 'uid');
  await installOrUpgrade(namespace, ...flags, '--set', 'defaults.podAnnotations.release=next');
  // `helm template` renders the Job for every upgrade, so it must leave today's Deployments alone.
  const rendered = [
    'template',
    'toolbus',
    CHART,
    '-n',
    namespace,
    '--show-only',
    'templates/stop-format-1.yaml',
  ];
  run('kubectl', ['apply', '-f', '-'], { input: run('helm', rendered) });
  const { stdout } = await runPod(list(namespace, 'jobs')[0], server);
  assert.equal(stdout, 'No process of format 1 is left.\n');
  assert.deepEqual(deploymentField(namespace, 'uid'), uids);
}

module.exports = { checkUpgradeFromFormat1, installOrUpgrade };
