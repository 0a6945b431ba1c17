import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { SetupError } from '#servers';
import { messageOf } from '../terminal';
import { takeLock } from './instance-lock';

/** The directory of one `up`, which no other may use while this process lives. */
export class DataDirectory {
  private readonly root: string;

  constructor(path: string) {
    this.root = resolve(path);
    const holder = this.lock();
    if (holder === undefined) return;
    throw new SetupError(
      `Toolbus is already running on ${this.root} (process ${holder}). ` +
        'Stop it, or set TOOLBUS_DATA_DIR and TOOLBUS_PORT to run another beside it.',
    );
  }

  path(...names: string[]): string {
    return join(this.root, ...names);
  }

  has(name: string): boolean {
    return existsSync(this.path(name));
  }

  /** Without the line break and byte order mark that an editor adds. */
  read(name: string): string | undefined {
    return (this.has(name) && readFileSync(this.path(name), 'utf8').trim()) || undefined;
  }

  /** Writes atomically, and readable only by this user. */
  write(name: string, text: string): void {
    const path = this.path(name);
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(`${path}.new`, `${text}\n`, { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
  }

  private lock(): number | undefined {
    try {
      mkdirSync(dirname(this.root), { recursive: true });
      mkdirSync(this.path('lock'), { recursive: true, mode: 0o700 });
      return takeLock(this.path('lock'));
    } catch (error) {
      throw new SetupError(
        `Cannot use ${this.root} for data (${messageOf(error)}). ` +
          'Set TOOLBUS_DATA_DIR to a directory that this user may write to.',
      );
    }
  }
}
