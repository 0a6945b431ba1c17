import { appendFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Environment } from '#config';
import { type PrivateServer, type ServerOptions, startNatsServer, startPostgresServer } from '#servers';
import type { DataDirectory } from '../data-directory/data-directory';
import { assertNotLost, storedKey } from '../data-directory/keys';
import { Supervisor, type SupervisorEvents } from './supervisor';

export const NATS_CLIENT = { user: 'client', passwordFile: 'keys/nats-client' };

/**
 * The NATS server and PostgreSQL of one `up`.
 *
 * They share its process group, so Ctrl-C or a signal to the group ends them just when the services need them to
 * drain. They are therefore started again like after any other death, and go for good only at `stop`.
 */
export class PrivateServers {
  /** Known once they have started. */
  natsPort?: number;
  private readonly supervisors: Supervisor[] = [];

  constructor(
    private readonly data: DataDirectory,
    private readonly reservedPorts: number[],
    private readonly events: SupervisorEvents,
  ) {}

  /** Gives the settings with which services reach them. */
  async start(natsPort?: number): Promise<Environment> {
    assertNotLost(this.data, 'keys/postgres');
    const clients = { [NATS_CLIENT.user]: storedKey(this.data, NATS_CLIENT.passwordFile) };
    const [nats, postgres] = await Promise.all([
      this.supervise(startNatsServer({ ...this.optionsFor('nats'), port: natsPort, clients })),
      this.supervise(startPostgresServer({ ...this.optionsFor('postgres'), durable: true })),
    ]);
    this.natsPort = nats.port;
    return { NATS_URL: nats.url, DATABASE_URL: postgres.url };
  }

  async stop(): Promise<void> {
    await Promise.all(this.supervisors.map((supervisor) => supervisor.stop()));
  }

  private async supervise(starting: Promise<PrivateServer>): Promise<PrivateServer> {
    const server = await starting;
    this.supervisors.push(new Supervisor(server.process, this.events));
    return server;
  }

  private optionsFor(name: string): ServerOptions {
    return {
      directory: this.data.path(name),
      password: storedKey(this.data, `keys/${name}`),
      reservedPorts: this.reservedPorts,
      onOutput: serverLog(this.data.path('logs', `${name}.log`)),
    };
  }
}

const LARGEST_BYTES = 5 * 1024 * 1024;

/** Appends to a file, and keeps one older file beside it. */
function serverLog(path: string): (text: string) => void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  return (text) => {
    try {
      appendFileSync(path, text, { mode: 0o600 });
      if (statSync(path).size > LARGEST_BYTES) renameSync(path, `${path}.old`);
    } catch {
      // A full disk is for the server to report; its log must not end every service.
    }
  };
}
