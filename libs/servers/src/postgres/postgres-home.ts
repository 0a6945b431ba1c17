import { execFileSync, spawnSync, type SpawnOptions } from 'node:child_process';
import { chownSync, closeSync, mkdirSync, openSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SetupError } from '../setup-error';

interface Account {
  uid: number;
  gid: number;
}

/**
 * The directory of a private PostgreSQL, and the account that its programs run under.
 *
 * PostgreSQL refuses to run as root, and another account often cannot pass through the directory's parents,
 * such as /root. So on Linux root opens the directory, and the programs reach it through that descriptor.
 */
export class PostgresHome {
  private readonly account?: Account;
  private readonly byDescriptor: boolean;

  constructor(private readonly directory: string) {
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    if (process.getuid?.() === 0) {
      const { uid, gid } = statSync(directory);
      this.account = uid === 0 ? unprivilegedAccount() : { uid, gid };
      // Recursive, because a data directory that root has copied belongs to root.
      if (uid === 0) execFileSync('chown', ['-R', `${this.account.uid}:${this.account.gid}`, directory]);
    }
    this.byDescriptor = !!this.account && process.platform === 'linux';
  }

  /** A path for this process. */
  path(...names: string[]): string {
    return join(this.directory, ...names);
  }

  /** A path for a program started with `spawnOptions`. */
  pathForProgram(name: string): string {
    return this.byDescriptor ? `/proc/self/fd/3/${name}` : this.path(name);
  }

  writePrivateFile(name: string, text: string): void {
    writeFileSync(this.path(name), text, { mode: 0o600, flag: 'wx' });
    if (this.account) chownSync(this.path(name), this.account.uid, this.account.gid);
  }

  /** Good for one `spawn` in the same tick. */
  spawnOptions(): SpawnOptions {
    const descriptors = this.byDescriptor ? [openSync(this.directory, 'r')] : [];
    setImmediate(() => descriptors.forEach((descriptor) => closeSync(descriptor)));
    return {
      ...this.account,
      cwd: '/',
      // The user's PG* settings and locale are meant for some other server.
      env: { PATH: process.env.PATH, LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, LC_ALL: 'C' },
      stdio: ['ignore', 'pipe', 'pipe', ...descriptors],
    };
  }
}

function unprivilegedAccount(): Account {
  for (const name of ['postgres', 'nobody']) {
    const [uid, gid] = ['-u', '-g'].map((flag) => spawnSync('id', [flag, name], { encoding: 'utf8' }).stdout);
    if (uid && gid) return { uid: Number(uid), gid: Number(gid) };
  }
  throw new SetupError(
    'PostgreSQL cannot run as root. Run Toolbus as another user, or add a user "postgres".',
  );
}
