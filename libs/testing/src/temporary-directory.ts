import { chmodSync, mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { runAtExit } from '../../servers/src';

export interface TemporaryDirectory {
  path: string;
  remove(): Promise<void>;
}

/** It is removed even if this process is killed. */
export function temporaryDirectory(): TemporaryDirectory {
  const path = mkdtempSync(join(tmpdir(), 'toolbus-test-'));
  chmodSync(path, 0o711);
  // The pause lets the servers that write there end first.
  const release = runAtExit('sleep 2; rm -rf "$1"', path);
  return {
    path,
    async remove() {
      await rm(path, { recursive: true, force: true, maxRetries: 10 });
      release();
    },
  };
}
