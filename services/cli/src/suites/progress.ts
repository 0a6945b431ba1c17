import type { SuiteRun } from '#contracts';
import { excerpt, printToStderr } from '../client/printing';

const CLEAR_LINE = '\r\x1b[2K';

/** On standard error: one line that is rewritten at a terminal, and elsewhere a new line for each change. */
export class Progress {
  private readonly rewrites = process.stderr.isTTY && process.env.TERM !== 'dumb';
  private shown?: string;

  show({ suite, progress, failed, errors }: SuiteRun): void {
    const unsuccessful = failed + errors > 0 ? `, ${failed + errors} not passed` : '';
    const line = `${suite}: ${progress.done} of ${progress.total} done${unsuccessful}`;
    if (line === this.shown) return;
    this.shown = line;
    // A line that wraps cannot be cleared.
    if (this.rewrites) process.stderr.write(CLEAR_LINE + excerpt(line, (process.stderr.columns || 80) - 1));
    else printToStderr(line);
  }

  clear(): void {
    if (this.rewrites && this.shown) process.stderr.write(CLEAR_LINE);
    this.shown = undefined;
  }
}
