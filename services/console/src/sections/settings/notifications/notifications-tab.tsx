import { Bell, Pencil, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Subscription } from '#contracts';
import { api, path, useAction, useAll, useCan } from '../../../api';
import { Badge, type Column, ConfirmDialog, Empty, Loaded, Menu, Switch, Table } from '../../../kit';
import { TabHeader } from '../tab-header';
import { Deliveries } from './deliveries';
import { SubscriptionDialog } from './subscription-dialog';

type Open =
  { dialog: 'edit'; subscription?: Subscription } | { dialog: 'delete'; subscription: Subscription };

export function NotificationsTab(): ReactNode {
  const subscriptions = useAll<Subscription>('/v1/subscriptions');
  const disabled = !useCan('define');
  const canRead = useCan('read');
  const [open, setOpen] = useState<Open>();
  const close = (): void => setOpen(undefined);
  const enable = useAction(({ id, enabled }: Pick<Subscription, 'id' | 'enabled'>) =>
    api.patch(path`/v1/subscriptions/${id}`, { enabled }),
  );
  const remove = useAction((id: string) => api.delete(path`/v1/subscriptions/${id}`), {
    done: 'Webhook deleted',
    inlineError: true,
  });

  const columns: Column<Subscription>[] = [
    {
      header: 'Webhook',
      cell: ({ name, url, enabled, gone_at }) => (
        <>
          {name && <p className="strong">{name}</p>}
          <p className="mono muted">{url}</p>
          {gone_at && !enabled && <Badge tone="warning">Switched off, as it answered 410 Gone</Badge>}
        </>
      ),
    },
    {
      header: 'Events',
      cell: ({ events }) => (
        <div className="row wrap">
          {events.map((event) => (
            <Badge key={event}>{event}</Badge>
          ))}
        </div>
      ),
    },
    {
      header: 'Enabled',
      width: 90,
      cell: ({ id, name, url, enabled }) => (
        <Switch
          label={`Enable ${name ?? url}`}
          hideLabel
          checked={enabled}
          disabled={disabled}
          onChange={(isOn) => enable.mutate({ id, enabled: isOn })}
        />
      ),
    },
    {
      header: 'Actions',
      hideHeader: true,
      width: 56,
      cell: (subscription) => (
        <Menu
          label={`Actions for ${subscription.name ?? subscription.url}`}
          items={[
            {
              label: 'Edit',
              icon: Pencil,
              disabled,
              onSelect: () => setOpen({ dialog: 'edit', subscription }),
            },
            {
              label: 'Delete',
              icon: Trash2,
              danger: true,
              disabled,
              onSelect: () => setOpen({ dialog: 'delete', subscription }),
            },
          ]}
        />
      ),
    },
  ];
  const empty = (
    <Empty icon={Bell} title="No webhooks yet">
      Add one to hear when a call needs a person, a turn ends or a limit comes near.
    </Empty>
  );

  return (
    <>
      <TabHeader addLabel="Add webhook" onAdd={() => setOpen({ dialog: 'edit' })}>
        Toolbus posts signed events to your webhooks, and tries again for three days.
      </TabHeader>
      <Loaded query={subscriptions}>
        {(rows) => (
          <>
            <Table label="Webhooks" rows={rows} columns={columns} rowKey={({ id }) => id} empty={empty} />
            {canRead && <Deliveries subscriptions={rows} />}
          </>
        )}
      </Loaded>
      {open?.dialog === 'edit' && <SubscriptionDialog saved={open.subscription} onClose={close} />}
      {open?.dialog === 'delete' && (
        <ConfirmDialog
          open
          danger
          onOpenChange={close}
          title="Delete this webhook?"
          confirmLabel="Delete webhook"
          onConfirm={() => remove.mutateAsync(open.subscription.id)}
        >
          Nothing more is sent to {open.subscription.url}, not even what is pending.
        </ConfirmDialog>
      )}
    </>
  );
}
