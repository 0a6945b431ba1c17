import { ToolbusError } from '#contracts';
import type { StoredCall } from '../calls/stored-call';

export function requireNoTest({ progress }: StoredCall, action: 'retried' | 'resolved' | 'cancelled'): void {
  const { test } = progress.context;
  if (!test) return;
  const wayOut = action === 'cancelled' ? 'Cancel the run' : 'Run the suite again';
  const detail = `This call belongs to the suite's run ${test.run_id} and was never sent, so it cannot be ${action}. ${wayOut}.`;
  throw new ToolbusError('conflict', detail);
}
