import type { ReactNode } from 'react';
import { Badge } from '../../kit';

/** Marks a call, turn or conversation that a suite's run has made. */
export function TestBadge({ work }: { work: { suite_run_id?: string } }): ReactNode {
  return work.suite_run_id && <Badge tone="accent">Test</Badge>;
}
