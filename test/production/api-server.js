const { randomUUID } = require('node:crypto');
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { ServerProcess } = require('#servers');
const { makeCertificate, temporaryDirectory, until } = require('#testing');
const { attempt, TIMEOUT_MS } = require('./tools');

function start(program, flags, readyText) {
  const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
  return new ServerProcess({
    name: program,
    program,
    args,
    readyText,
    prepare: () => ({}),
    abortSignal: 'SIGKILL',
  }).start();
}

/** Starts etcd and a kube-apiserver, with no controllers and no nodes, and points kubectl and helm at them. */
async function startApiServer() {
  const home = temporaryDirectory().path;
  const authority = makeCertificate(home, 'authority');
  const server = makeCertificate(home, 'localhost', authority);
  const token = randomUUID();
  writeFileSync(join(home, 'tokens'), `${token},admin,admin,system:masters\n`, { mode: 0o600 });

  process.env.KUBECONFIG = join(home, 'kubeconfig');
  process.env.KUBECACHEDIR = join(home, 'cache');
  const cluster = { server: 'https://localhost:6443', 'certificate-authority': authority.certFile };
  const kubeconfig = {
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'admin' } }],
    clusters: [{ name: 'test', cluster }],
    users: [{ name: 'admin', user: { token } }],
  };
  writeFileSync(process.env.KUBECONFIG, JSON.stringify(kubeconfig), { mode: 0o600 });

  await start('etcd', { 'data-dir': join(home, 'etcd') }, 'ready to serve client requests');
  const flags = {
    'etcd-servers': 'http://127.0.0.1:2379',
    'bind-address': '127.0.0.1',
    'advertise-address': '127.0.0.1',
    'endpoint-reconciler-type': 'none',
    'service-cluster-ip-range': '10.96.0.0/16',
    'tls-cert-file': server.certFile,
    'tls-private-key-file': server.keyFile,
    'token-auth-file': join(home, 'tokens'),
    'authorization-mode': 'RBAC',
    'service-account-issuer': cluster.server,
    'service-account-key-file': server.certFile,
    'service-account-signing-key-file': server.keyFile,
  };
  await start('kube-apiserver', flags, 'Serving securely');
  await until(
    'kube-apiserver',
    () => attempt('kubectl', ['get', '--raw', '/readyz']).status === 0,
    TIMEOUT_MS,
  );
  return { host: 'localhost', port: '6443', authorityFile: authority.certFile };
}

/** Starts the controllers that make a Deployment's pods and delete them with it. No node runs those pods. */
function startDeploymentControllers() {
  const controllers = 'deployment-controller,replicaset-controller,garbage-collector-controller';
  const flags = { kubeconfig: process.env.KUBECONFIG, controllers, 'leader-elect': false, 'secure-port': 0 };
  return start('kube-controller-manager', flags);
}

module.exports = { startApiServer, startDeploymentControllers };
