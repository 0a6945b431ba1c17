import type { ReactNode } from 'react';
import type { Target, Tool } from '#contracts';
import { Badge } from '../../kit';

export const TARGET_LABELS: Record<Target['type'], string> = {
  webhook: 'Webhook',
  n8n: 'n8n',
  dify: 'Dify',
  make: 'Make',
  mcp: 'MCP',
  builtin: 'Built in',
  worker: 'Worker',
  workflow: 'Workflow',
  agent: 'Agent',
};

export function ModeBadge({ tool: { mode = 'live' } }: { tool: Tool }): ReactNode {
  if (mode === 'live') return <Badge tone="success">Live</Badge>;
  return mode === 'mock' ? <Badge tone="accent">Mock</Badge> : <Badge>Dry run</Badge>;
}
