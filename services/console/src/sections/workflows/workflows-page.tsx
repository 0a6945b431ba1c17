import { Workflow as WorkflowIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Workflow } from '#contracts';
import { DESCRIPTION_COLUMN, ListPage } from '../../definitions/list-page';

export function WorkflowsPage(): ReactNode {
  return (
    <ListPage<Workflow>
      kind="workflow"
      icon={WorkflowIcon}
      explanation="A workflow runs tools, models and agents in a fixed order, and passes results from one to the next."
      columns={[DESCRIPTION_COLUMN, { header: 'Nodes', align: 'right', cell: ({ nodes }) => nodes.length }]}
    />
  );
}
