// NATS and PostgreSQL as production has them: each wants TLS, a client certificate and a password.
const { randomBytes } = require('node:crypto');
const { chownSync, copyFileSync, readFileSync, statSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { ServerProcess } = require('#servers');
const { makeCertificate, startPostgres, temporaryDirectory } = require('#testing');
const { ROOT, run } = require('./tools');

const newPassword = () => `p${randomBytes(16).toString('hex')}`;

const certificates = temporaryDirectory().path;
const authority = makeCertificate(certificates, 'authority');
const client = makeCertificate(certificates, 'client', authority);

/** As Kubernetes Secrets. */
const CERTIFICATE_SECRETS = {
  authority: { 'ca.crt': readFileSync(authority.certFile) },
  stranger: { 'ca.crt': readFileSync(makeCertificate(certificates, 'stranger').certFile) },
  client: { 'tls.crt': readFileSync(client.certFile), 'tls.key': readFileSync(client.keyFile) },
};

/** Three nodes with the accounts of deploy/nats and empty stores. */
async function startSecureNats() {
  const home = temporaryDirectory().path;
  const { certFile, keyFile } = makeCertificate(home, 'nats', authority);
  copyFileSync(join(ROOT, 'deploy/nats/accounts.conf'), join(home, 'accounts.conf'));
  const env = {
    ...process.env,
    TOOLBUS_NATS_PASSWORD: newPassword(),
    TOOLBUS_NATS_CLIENT_PASSWORD: newPassword(),
  };
  const indexes = [0, 1, 2];
  const nodes = indexes.map((index) => {
    const file = join(home, `node-${index}.conf`);
    writeFileSync(
      file,
      `server_name: node-${index}
       listen: 127.0.0.1:${4222 + index}
       http: 127.0.0.1:${8222 + index}
       jetstream { store_dir: "${home}/${index}" }
       authorization { timeout: 30 }
       tls { cert_file: "${certFile}", key_file: "${keyFile}", ca_file: "${authority.certFile}", verify: true, timeout: 30 }
       cluster {
         name: toolbus
         listen: 127.0.0.1:${6222 + index}
         routes: ${JSON.stringify(indexes.map((other) => `nats://127.0.0.1:${6222 + other}`))}
       }
       include ./accounts.conf\n`,
    );
    const command = {
      name: 'nats-server',
      program: 'nats-server',
      args: ['--config', file],
      abortSignal: 'SIGKILL',
    };
    return new ServerProcess({ ...command, prepare: () => ({ env }), readyText: 'Server is ready' });
  });
  await Promise.all(nodes.map((node) => node.start()));
  return {
    url: indexes.map((index) => `tls://toolbus:${env.TOOLBUS_NATS_PASSWORD}@nats:${4222 + index}`).join(','),
    async copiesOfStreams() {
      const report = await (await fetch('http://127.0.0.1:8222/jsz?streams=true&config=true')).json();
      const { stream_detail } = report.account_details.find(({ name }) => name === 'TOOLBUS');
      return stream_detail.map(({ config }) => config.num_replicas);
    },
    stop: () => Promise.all(nodes.map((node) => node.kill())),
  };
}

/** A new cluster with an empty database, whose owner has no other privilege. */
async function startSecurePostgres() {
  const postgres = await startPostgres();
  const home = temporaryDirectory().path;
  const { certFile, keyFile } = makeCertificate(home, 'postgres', authority);
  const { uid, gid } = statSync(`/proc/${postgres.pid}`);
  chownSync(keyFile, uid, gid);
  const rules = [
    'host all toolbus all scram-sha-256',
    'hostssl app app all scram-sha-256 clientcert=verify-ca',
  ];
  writeFileSync(join(home, 'hba.conf'), rules.join('\n'));

  const password = newPassword();
  const settings = {
    ssl: 'on',
    ssl_cert_file: certFile,
    ssl_key_file: keyFile,
    ssl_ca_file: authority.certFile,
    hba_file: join(home, 'hba.conf'),
  };
  const statements = [
    `CREATE ROLE app LOGIN PASSWORD '${password}';`,
    'CREATE DATABASE app OWNER app;',
    ...Object.entries(settings).map(([name, value]) => `ALTER SYSTEM SET ${name} = '${value}';`),
  ];
  run('psql', ['-v', 'ON_ERROR_STOP=1', postgres.url], { input: statements.join('\n') });
  await postgres.restart();

  const url = `postgres://app:${password}@postgres:${new URL(postgres.url).port}/app`;
  const tls = `hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=${authority.certFile}&sslcert=${client.certFile}&sslkey=${client.keyFile}`;
  return {
    url,
    urlForTools: `${url}?${tls}`,
    adminUrl: new URL('app', postgres.url).href,
    stop: postgres.stop,
  };
}

module.exports = { CERTIFICATE_SECRETS, startSecureNats, startSecurePostgres };
