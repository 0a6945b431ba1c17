import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { type PrivateServer, type ServerOptions, startOnFreePort } from '../private-server';
import { ServerProcess } from '../processes/server-process';
import { findPostgres } from '../programs/find';
import { needs } from '../programs/install';
import { SetupError } from '../setup-error';
import { CLUSTER, createCluster, SUPERUSER } from './create-cluster';
import { PostgresHome } from './postgres-home';

export interface PostgresOptions extends ServerOptions {
  /** False is for data that may be lost with the machine's power. */
  durable: boolean;
}

const HOST = '127.0.0.1';
const SETTINGS = { listen_addresses: HOST, unix_socket_directories: '', max_connections: 400, jit: 'off' };
const WITHOUT_DURABILITY = { fsync: 'off', full_page_writes: 'off' };

/** Creates the cluster on first use. Its superuser gets `password` then, and keeps it. */
export async function startPostgresServer(options: PostgresOptions): Promise<PrivateServer> {
  const home = new PostgresHome(options.directory);
  const programs = programsFor(home);
  if (!existsSync(home.path(CLUSTER))) await createCluster(home, programs, options);

  return startOnFreePort(options, (port) => {
    const settings = { ...SETTINGS, ...(!options.durable && WITHOUT_DURABILITY), port };
    const process: ServerProcess = new ServerProcess({
      name: 'PostgreSQL',
      program: join(programs, 'postgres'),
      args: [
        ...['-D', home.pathForProgram(CLUSTER)],
        ...Object.entries(settings).map(([name, value]) => `--${name}=${value}`),
      ],
      prepare() {
        // The pid in a stale lock file may now be another process's, which PostgreSQL would mistake for a running server.
        // PostgreSQL still detects backends of a dead server, by the shared memory that they hold.
        rmSync(home.path(CLUSTER, 'postmaster.pid'), { force: true });
        return home.spawnOptions();
      },
      readyText: 'ready to accept connections',
      retryText: 'pre-existing shared memory block',
      stopSignal: 'SIGINT',
      abortSignal: 'SIGQUIT',
      pidFile: home.path('server.pid'),
      onOutput(text) {
        options.onOutput?.(text);
        // After SIGTERM it refuses new clients but waits for old ones, and so would neither serve nor end.
        if (text.includes('received smart shutdown request')) process.signal('SIGINT');
      },
    });
    const url = `postgres://${SUPERUSER}:${encodeURIComponent(options.password)}@${HOST}:${port}/postgres`;
    return { url, port, process };
  });
}

/** A cluster can be opened only by the major version that made it. */
function programsFor(home: PostgresHome): string {
  const installed = findPostgres();
  if (!installed[0]) throw needs(['PostgreSQL'], '`npm start` and `npm test` install it.');
  const versionFile = home.path(CLUSTER, 'PG_VERSION');
  if (!existsSync(versionFile)) return installed[0].directory;
  const major = Number(readFileSync(versionFile, 'utf8'));
  const match = installed.find((installation) => installation.major === major);
  if (match) return match.directory;
  throw new SetupError(
    `${home.path(CLUSTER)} was made by PostgreSQL ${major}, which is not installed. ` +
      `Install that version, or convert the data with pg_upgrade.`,
  );
}
