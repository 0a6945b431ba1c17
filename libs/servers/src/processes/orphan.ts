import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { isRunning, processIdentity } from './process-identity';

const POLL_MS = 20;
const TIMEOUT_MS = 3000;

export function recordProcess(pidFile: string, pid: number): void {
  writeFileSync(pidFile, processIdentity(pid) ?? '');
}

/** Ends the recorded process if it has outlived its owner. A process that merely has its pid is left alone. */
export async function endOrphan(pidFile: string, signal: NodeJS.Signals): Promise<void> {
  if (!existsSync(pidFile)) return;
  const identity = readFileSync(pidFile, 'utf8');
  for (let waited = 0; isRunning(identity); waited += POLL_MS) {
    try {
      process.kill(Number.parseInt(identity, 10), waited < TIMEOUT_MS ? signal : 'SIGKILL');
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ESRCH') throw error;
    }
    await sleep(POLL_MS);
  }
}
