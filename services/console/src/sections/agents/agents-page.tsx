import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Agent } from '#contracts';
import { DESCRIPTION_COLUMN, ListPage } from '../../definitions/list-page';
import { toolNamesOf } from './agent-edits';

export function AgentsPage(): ReactNode {
  return (
    <ListPage<Agent>
      kind="agent"
      icon={Bot}
      explanation="An agent is a model with a prompt and the tools that it may call."
      columns={[
        DESCRIPTION_COLUMN,
        { header: 'Answers with', cell: ({ model, workflow }) => model ?? `Workflow ${workflow}` },
        { header: 'Tools', align: 'right', cell: (agent) => toolNamesOf(agent).length },
        { header: 'States', align: 'right', cell: ({ states = [] }) => states.length },
      ]}
    />
  );
}
