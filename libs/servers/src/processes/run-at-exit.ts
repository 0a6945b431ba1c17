import { spawn } from 'node:child_process';
import type { Socket } from 'node:net';

/**
 * Runs a shell script when this process ends in any way, kill -9 included: the kernel then closes the pipe
 * that the shell reads. `values` are its $1, $2 and so on. Returns a function that cancels it.
 */
export function runAtExit(script: string, ...values: string[]): () => void {
  const shell = spawn('/bin/sh', ['-c', `read released || { ${script}; }`, 'run-at-exit', ...values], {
    stdio: ['pipe', 'ignore', 'ignore'],
    cwd: '/',
    detached: true,
  });
  shell.unref();
  (shell.stdin as Socket).on('error', () => undefined).unref();
  return () => void shell.stdin.end('\n');
}
