import type { ItemCounts, WorkflowRun } from '#contracts';
import { formatCount, formatCountOf } from '../../kit/format';

const OUTCOMES = ['failed', 'unknown', 'skipped', 'cancelled'] as const;

/** "812 of 1,000, 3 failed, 1 unknown". */
export function countsText(items: ItemCounts): string {
  const others = OUTCOMES.filter((name) => items[name] > 0).map(
    (name) => `${formatCount(items[name])} ${name}`,
  );
  return [`${formatCount(doneOf(items))} of ${formatCount(items.total)}`, ...others].join(', ');
}

/** A cancelled item was never tried. */
export function doneOf({ succeeded, failed, unknown, skipped }: ItemCounts): number {
  return succeeded + failed + unknown + skipped;
}

export function hasLosses(items: ItemCounts | undefined): boolean {
  return items !== undefined && items.failed + items.unknown > 0;
}

/** What failed or is in doubt, node by node. A run can succeed despite these. */
export function lossesOf({ nodes }: WorkflowRun): string[] {
  return Object.entries(nodes).flatMap(([id, { status, items }]) => {
    if (items && hasLosses(items)) {
      const parts = [
        items.failed > 0 && `${formatCountOf(items.failed, 'item')} failed`,
        items.unknown > 0 && `${formatCountOf(items.unknown, 'item')} may or may not have taken effect`,
      ];
      return `in ${id}, ${parts.filter(Boolean).join(' and ')}`;
    }
    if (status === 'unknown') return `${id} may or may not have taken effect`;
    return status === 'failed' ? `${id} failed` : status === 'rejected' ? `${id} was rejected` : [];
  });
}

/** The nodes that have had an effect, or may have. */
export function effectsOf({ nodes }: WorkflowRun): string[] {
  return Object.entries(nodes).flatMap(([id, { status, items, wait_until }]) => {
    if (!items) return !wait_until && (status === 'succeeded' || status === 'unknown') ? id : [];
    const count = items.succeeded + items.unknown;
    return count > 0 ? `${formatCountOf(count, 'item')} of ${id}` : [];
  });
}

export function canResume({ resumable, resumed_as }: WorkflowRun): boolean {
  return resumable === true && !resumed_as;
}
