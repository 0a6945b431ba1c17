import { FlaskConical } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Suite } from '#contracts';
import { DESCRIPTION_COLUMN, ListPage } from '../../definitions/list-page';
import { formatCount } from '../../kit';
import { RunTable } from './runs/run-table';

export function SuitesPage(): ReactNode {
  return (
    <ListPage<Suite>
      kind="suite"
      icon={FlaskConical}
      explanation="A suite replays conversations to an agent and checks its calls and replies, without reaching any tool. Press “Save as test” on a conversation, or write a case."
      columns={[
        DESCRIPTION_COLUMN,
        { header: 'Agent', cell: ({ agent }) => agent },
        { header: 'Cases', align: 'right', cell: ({ cases }) => formatCount(cases.length) },
      ]}
    >
      <h2>Runs</h2>
      <RunTable />
    </ListPage>
  );
}
