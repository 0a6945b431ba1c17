import { KeyRound, Link2, Plug, Unplug } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Connection, Connector } from '#contracts';
import { api, path, useAction, useAll, useCan, useReach } from '../../api';
import { named, namesOf } from '../../definitions/library';
import { Button, ButtonLink, type Column, ConfirmDialog, Empty, ErrorNotice, Loaded, Menu } from '../../kit';
import { RelativeTime, StatusBadge, Table } from '../../kit';
import { isPerUser } from '../connectors/services';
import { type ConnectionLink, LinkDialog, TokenDialog } from './connection-dialogs';

const TONES = { connected: 'success', needs_consent: 'warning', not_connected: 'neutral' } as const;

interface Row {
  name: string;
  connection?: Connection;
}

const COLUMNS: Column<Row>[] = [
  { header: 'Connector', cell: ({ name }) => <span className="strong">{name}</span> },
  {
    header: 'Status',
    cell({ connection }) {
      const status = connection?.status ?? 'not_connected';
      return <StatusBadge status={status} tone={TONES[status]} />;
    },
  },
  {
    header: 'Scopes',
    cell: ({ connection }) => <span className="mono muted">{connection?.scopes?.join(' ')}</span>,
  },
  {
    header: 'Token expires',
    cell: ({ connection }) => connection?.expires_at && <RelativeTime time={connection.expires_at} />,
  },
  {
    header: 'Changed',
    cell: ({ connection }) => connection && <RelativeTime time={connection.updated_at} />,
  },
];

export function ConnectionsTab({ user }: { user: string }): ReactNode {
  const addressOf = (name: string): string => path`/v1/users/${user}/connections/${name}`;
  const connections = useAll<Connection>(path`/v1/users/${user}/connections`);
  const { wholeTenant } = useReach();
  const connectors = useAll<Connector>('/v1/connectors', { enabled: wholeTenant });
  const canRun = useCan('run');
  const canChange = useCan('define') || canRun;
  const [open, setOpen] = useState<{ dialog: 'token' | 'revoke'; name: string }>();
  const close = (): void => setOpen(undefined);
  const link = useAction((name: string) => api.post<ConnectionLink>(`${addressOf(name)}/link`), {
    refresh: [],
  });
  const revoke = useAction((name: string) => api.delete(addressOf(name)), {
    refresh: ['/v1/users', '/v1/audit'],
    done: 'Connection removed',
    inlineError: true,
  });

  const actions: Column<Row> = {
    header: 'Actions',
    hideHeader: true,
    width: 180,
    cell: ({ name, connection }) => (
      <div className="row">
        <Button
          size="small"
          icon={Link2}
          aria-label={`Make a link for ${name}`}
          disabled={!canRun}
          busy={link.isPending && link.variables === name}
          onClick={() => link.mutate(name)}
        >
          Make a link
        </Button>
        <Menu
          label={`Actions for ${name}`}
          items={[
            { label: 'Store a token', icon: KeyRound, onSelect: () => setOpen({ dialog: 'token', name }) },
            {
              label: 'Revoke',
              icon: Unplug,
              danger: true,
              disabled: !connection,
              onSelect: () => setOpen({ dialog: 'revoke', name }),
            },
          ]}
        />
      </div>
    ),
  };
  const empty = !wholeTenant ? (
    <Empty icon={Plug} title="This user has no connections" />
  ) : (
    <Empty
      icon={Plug}
      title="Nothing to connect yet"
      action={<ButtonLink to="/connectors">Open the connectors</ButtonLink>}
    >
      A connector says how users sign in to a service.
    </Empty>
  );
  const offered = connectors.data?.filter(isPerUser) ?? [];
  return (
    <>
      <ErrorNotice error={connectors.error} />
      <Loaded query={{ ...connections, data: connectors.isLoading ? undefined : connections.data }}>
        {(made) => (
          <Table
            label="Connections"
            rows={[...new Set(namesOf([...offered, ...made]))]
              .sort()
              .map((name) => ({ name, connection: named(made, name) }))}
            columns={canChange ? [...COLUMNS, actions] : COLUMNS}
            rowKey={({ name }) => name}
            empty={empty}
          />
        )}
      </Loaded>
      {link.data && (
        <LinkDialog
          name={link.variables}
          link={link.data}
          needsConfirming={Boolean(named(offered, link.variables)?.return_url)}
          onClose={() => {
            link.reset();
            void connections.refetch();
          }}
        />
      )}
      {open?.dialog === 'token' && (
        <TokenDialog
          name={open.name}
          address={addressOf(open.name)}
          isKey={named(offered, open.name)?.type === 'key'}
          onClose={close}
        />
      )}
      {open?.dialog === 'revoke' && (
        <ConfirmDialog
          open
          danger
          title={`Revoke ${open.name}?`}
          confirmLabel="Revoke connection"
          onOpenChange={close}
          onConfirm={() => revoke.mutateAsync(open.name)}
        >
          Toolbus forgets the tokens, and asks the service to revoke them if it offers that. This user's calls
          then wait until they connect again.
        </ConfirmDialog>
      )}
    </>
  );
}
