// Deletes the Deployments of format 1 and waits until their pods have ended. Helm then creates the new ones.
// Scaling to zero would not do: KEDA scales up again, and a HorizontalPodAutoscaler never does.
const { readFileSync } = require('node:fs');
const { setTimeout: sleep } = require('node:timers/promises');

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, NAMESPACE, NAME_PREFIX } = process.env;
const ORIGIN = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
/** A service stops before those that it needs while it drains. */
const STAGES = [['gateway'], ['orchestrator', 'executor'], ['registry', 'synthesizer', 'billing']];

/** Resolves to undefined if there is no such Deployment. */
async function request(method, name, query = '') {
  const token = readFileSync('/var/run/secrets/kubernetes.io/serviceaccount/token', 'utf8');
  const url = `${ORIGIN}/apis/apps/v1/namespaces/${NAMESPACE}/deployments/${name}${query}`;
  const reply = await fetch(url, { method, headers: { authorization: `Bearer ${token}` } });
  const body = await reply.json();
  if (reply.status === 404) return undefined;
  if (!reply.ok) throw new Error(`${method} ${name} answered ${reply.status}: ${body.message}`);
  return body;
}

async function stop(name) {
  const isFormat1 = async () => {
    const deployment = await request('GET', name);
    return deployment && !deployment.metadata.labels?.['toolbus/format'];
  };
  if (!(await isFormat1())) return;
  console.log(`Stopping ${name}`);
  // In the foreground, a Deployment stays until its last pod has gone.
  await request('DELETE', name, '?propagationPolicy=Foreground');
  while (await isFormat1()) await sleep(1000);
}

async function main() {
  for (const services of STAGES)
    await Promise.all(services.map((service) => stop(`${NAME_PREFIX}-${service}`)));
  console.log('No process of format 1 is left.');
}

void main();
