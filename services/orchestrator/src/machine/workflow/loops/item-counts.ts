import type { ItemCounts } from '#contracts';
import type { Change } from '../../change';
import type { EndedItem, Loop, NodeStatus } from '../../state';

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
export function recordItem(change: Change, loop: Loop, before: 'pending' | 'open', item: EndedItem): void {
  const { status } = item.outcome;
  change.writeItem(item);
  loop.counts[before]--;
  loop.counts[COUNTED_AS[status]]++;
  if (status === 'dry_run') loop.hasDryRun = true;
}

/** For a loop that starts nothing more. These items get no rows. */
export function cancelPendingItems({ counts }: Loop): void {
  counts.cancelled += counts.pending;
  counts.pending = 0;
}
