import { FlaskConical } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SuiteSummary } from '#contracts';
import { DESCRIPTION_COLUMN, ListPage } from '../../definitions/list-page';
import { formatCount } from '../../kit';
import { RunTable } from './runs/run-table';

export function SuitesPage(): ReactNode {
  return (
    <ListPage<SuiteSummary>
      kind="suite"
      path="/v1/suite-summaries"
      icon={FlaskConical}
      explanation="A suite replays conversations to an agent and checks its calls and replies, without reaching any tool. Press “Save as test” on a conversation, or write a case."
      columns={[
        DESCRIPTION_COLUMN,
        { header: 'Agent', cell: ({ agent }) => agent },
        { header: 'Cases', align: 'right', cell: ({ case_count }) => formatCount(case_count) },
      ]}
    >
      <h2>Runs</h2>
      <RunTable />
    </ListPage>
  );
}
