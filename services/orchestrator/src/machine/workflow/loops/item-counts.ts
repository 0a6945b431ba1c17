import { type ItemCounts, LIMITS } from '#contracts';
import type { Change } from '../../change';
import { jsonBytes } from '../../payloads';
import type { EndedItem, Loop, NodeStatus, Outcome, Run } from '../../state';

const COUNTED_AS: Record<NodeStatus, Exclude<keyof ItemCounts, 'total'>> = {
  pending: 'pending',
  queued: 'open',
  running: 'open',
  awaiting_approval: 'open',
  awaiting_connection: 'open',
  succeeded: 'succeeded',
  failed: 'failed',
  rejected: 'failed',
  unknown: 'unknown',
  skipped: 'skipped',
  dry_run: 'skipped',
  cancelled: 'cancelled',
};

export function initialCounts(total: number): ItemCounts {
  return { total, pending: total, open: 0, succeeded: 0, failed: 0, unknown: 0, skipped: 0, cancelled: 0 };
}

/** Writes an item's outcome, and moves it in the counts. */
export function recordItem(change: Change, run: Run, before: 'pending' | 'open', item: EndedItem): void {
  const { outcome } = item;
  const loop = run.nodes[item.position]?.loop as Loop;
  const isKept = outcome.status !== 'succeeded' || countItemOutput(run, loop, outcome);
  change.writeItem(
    isKept ? item : { ...item, outcome: { ...outcome, output: { full: null }, isOutputOmitted: true } },
  );
  loop.counts[before]--;
  loop.counts[COUNTED_AS[outcome.status]]++;
  if (outcome.status === 'dry_run') loop.hasDryRun = true;
}

/** Gives false past the run's limit. To fail then would leave the list half done, with no way to resume it. */
function countItemOutput(run: Run, loop: Loop, { output, isOutputOmitted }: Outcome): boolean {
  if (loop.isOutputOmitted) return false;
  const bytes = jsonBytes(output.full);
  if (!isOutputOmitted && run.outputBytes + bytes <= LIMITS.turnCallsBytes) {
    run.outputBytes += bytes;
    loop.outputBytes = (loop.outputBytes ?? 0) + bytes;
    return true;
  }
  run.outputBytes -= loop.outputBytes ?? 0;
  loop.isOutputOmitted = true;
  return false;
}

/** For a loop that starts nothing more. These items get no rows. */
export function cancelPendingItems({ counts }: Loop): void {
  counts.cancelled += counts.pending;
  counts.pending = 0;
}
