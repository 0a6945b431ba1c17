import { ToolbusError } from '#contracts';
import type { StoredCall } from '../calls/stored-call';

export function requireNoTest({ progress }: StoredCall, action: 'retried' | 'resolved'): void {
  const { test } = progress.context;
  if (!test) return;
  const detail = `This call belongs to the suite's run ${test.run_id} and was never sent, so it cannot be ${action}. Run the suite again.`;
  throw new ToolbusError('conflict', detail);
}
