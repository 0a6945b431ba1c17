import { Bot } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Agent, isToolPattern } from '#contracts';
import { useAll } from '../../api';
import { named, WITH_DRAFTS } from '../../definitions/library';
import { DESCRIPTION_COLUMN, ListPage } from '../../definitions/list-page';
import { formatCountOf } from '../../kit';
import { entriesOf, toolNamesOf } from './agent-edits';

export function AgentsPage(): ReactNode {
  const serving = useAll<Agent>('/v1/agents').data;
  const servingVersion = ({ name }: Agent): ReactNode => serving && (named(serving, name)?.version ?? 'None');
  return (
    <ListPage<Agent>
      kind="agent"
      query={WITH_DRAFTS}
      icon={Bot}
      explanation="An agent is a model with a prompt and the tools that it may call."
      columns={[
        DESCRIPTION_COLUMN,
        { header: 'Answers with', cell: ({ model, workflow }) => model ?? `Workflow ${workflow}` },
        { header: 'Tools', align: 'right', cell: toolSummary },
        { header: 'States', align: 'right', cell: ({ states = [] }) => states.length },
        { header: 'Serving', align: 'right', cell: servingVersion },
      ]}
    />
  );
}

function toolSummary(agent: Agent): string | number {
  const listed = toolNamesOf(agent).length;
  const patterns = entriesOf(agent).filter(isToolPattern).length;
  if (patterns === 0) return listed;
  return (listed > 0 ? `${listed} and ` : '') + formatCountOf(patterns, 'pattern');
}
