import { type ReactNode, useState } from 'react';
import { type ApiKey, SCOPES } from '#contracts';
import { api, path, useAccount, useAction, usePages } from '../../api';
import { Badge, Button, type Column, ConfirmDialog, PagedTable, RelativeTime } from '../../kit';
import { CreateKeyDialog } from './create-key-dialog';
import { KeyLimits } from './key-limits';
import { TabHeader } from './tab-header';

export function KeysTab(): ReactNode {
  const keys = usePages<ApiKey>('/v1/keys');
  const { key_id, scopes: own } = useAccount();
  const [isCreating, setCreating] = useState(false);
  const [revoked, setRevoked] = useState<ApiKey>();
  const revoke = useAction((id: string) => api.delete(path`/v1/keys/${id}`), {
    refresh: ['/v1/keys'],
    done: 'Key revoked',
    inlineError: true,
  });

  const columns: Column<ApiKey>[] = [
    {
      header: 'Name',
      cell: ({ id, name }) => (
        <div className="row">
          <span className={name ? 'strong' : 'muted'}>{name ?? 'No name'}</span>
          {id === key_id && <Badge tone="accent">Signed in</Badge>}
        </div>
      ),
    },
    { header: 'Key', cell: ({ prefix }) => <span className="mono">{prefix}…</span> },
    {
      header: 'Scopes',
      cell: ({ scopes }) => (
        <div className="row wrap">
          {SCOPES.filter((scope) => scopes.includes(scope)).map((scope) => (
            <Badge key={scope}>{scope}</Badge>
          ))}
        </div>
      ),
    },
    { header: 'Limited to', cell: (key) => <KeyLimits limits={key} /> },
    { header: 'Created', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
    {
      header: 'Actions',
      hideHeader: true,
      align: 'right',
      cell: (key) => (
        <Button
          size="small"
          aria-label={`Revoke ${key.name ?? key.prefix}`}
          disabled={!own.includes('define') || key.scopes.some((scope) => !own.includes(scope))}
          onClick={() => setRevoked(key)}
        >
          Revoke
        </Button>
      ),
    },
  ];

  return (
    <>
      <TabHeader addLabel="Create key" onAdd={() => setCreating(true)}>
        Keys open the API and this console. Give each program its own, with only the scopes that it needs.
      </TabHeader>
      <PagedTable label="Keys" list={keys} columns={columns} rowKey={({ id }) => id} />
      {isCreating && <CreateKeyDialog onClose={() => setCreating(false)} />}
      {revoked && (
        <ConfirmDialog
          open
          danger
          onOpenChange={() => setRevoked(undefined)}
          title={`Revoke ${revoked.name ?? revoked.prefix}?`}
          confirmLabel="Revoke key"
          onConfirm={() => revoke.mutateAsync(revoked.id)}
        >
          It stops working at once, as do the browser tokens that it made.
          {revoked.id === key_id && ' You are signed in with this key, and will be signed out.'}
        </ConfirmDialog>
      )}
    </>
  );
}
