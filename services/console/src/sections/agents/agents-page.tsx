import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Agent, isToolPattern } from '#contracts';
import { DESCRIPTION_COLUMN, ListPage } from '../../definitions/list-page';
import { formatCountOf } from '../../kit';
import { entriesOf, toolNamesOf } from './agent-edits';

export function AgentsPage(): ReactNode {
  return (
    <ListPage<Agent>
      kind="agent"
      icon={Bot}
      explanation="An agent is a model with a prompt and the tools that it may call."
      columns={[
        DESCRIPTION_COLUMN,
        { header: 'Answers with', cell: ({ model, workflow }) => model ?? `Workflow ${workflow}` },
        { header: 'Tools', align: 'right', cell: toolSummary },
        { header: 'States', align: 'right', cell: ({ states = [] }) => states.length },
      ]}
    />
  );
}

function toolSummary(agent: Agent): string | number {
  const named = toolNamesOf(agent).length;
  const patterns = entriesOf(agent).filter(isToolPattern).length;
  if (patterns === 0) return named;
  return (named > 0 ? `${named} and ` : '') + formatCountOf(patterns, 'pattern');
}
