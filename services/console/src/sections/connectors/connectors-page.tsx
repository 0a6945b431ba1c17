import { Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import { type Connector, ConnectorName } from '#contracts';
import { ListPage } from '../../definitions/list-page';
import { type Column, CopyButton } from '../../kit';
import { isPerUser, placeholderOf, serviceOf, SERVICES } from './services';

const COLUMNS: Column<Connector>[] = [
  {
    header: 'Service',
    cell: (connector) => <span className="nowrap">{SERVICES[serviceOf(connector)].label}</span>,
  },
  {
    header: 'Acts as',
    cell: (connector) => <span className="nowrap">{isPerUser(connector) ? 'Each user' : 'Your app'}</span>,
  },
  {
    header: 'Placeholder',
    cell: ({ name }) => (
      <div className="row">
        <span className="mono">{placeholderOf(name)}</span>
        <CopyButton text={placeholderOf(name)} label={`Copy the placeholder of ${name}`} />
      </div>
    ),
  },
];

export function ConnectorsPage(): ReactNode {
  return (
    <ListPage<Connector>
      kind="connector"
      icon={Plug}
      explanation="A connector says how users sign in to a service, so that a tool can act on their own account."
      columns={COLUMNS}
      naming={{
        rule: ConnectorName,
        hint: 'Tools use it as {connections.NAME}. It cannot be changed later.',
      }}
    />
  );
}
