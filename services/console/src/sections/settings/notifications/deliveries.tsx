import { Send } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { Attempt, Notification, Subscription } from '#contracts';
import { api, path, useAction, useCan, useGet, usePages } from '../../../api';
import { Button, type Column, Dialog, Empty, Facts, JsonView, Loaded, PagedTable } from '../../../kit';
import { RelativeTime, SelectField, sentenceOf, StatusBadge, Table, type Tone } from '../../../kit';
import { EVENT_OPTIONS } from './events';

const TONES: Record<Notification['status'], Tone> = {
  pending: 'warning',
  delivered: 'success',
  failed: 'danger',
  cancelled: 'neutral',
};

function answerOf({ http_status, error, finished_at }: Attempt): string {
  if (http_status) return `HTTP ${http_status}`;
  return error?.message ?? (finished_at ? 'None' : 'None yet');
}

export function Deliveries({ subscriptions }: { subscriptions: readonly Subscription[] }): ReactNode {
  const [filters, setFilters] = useState({ subscription_id: '', type: '', status: '' });
  const [openId, setOpenId] = useState<string>();
  const webhooks = subscriptions.map(({ id, name, url }) => ({ value: id, label: name ?? url }));
  const webhookOf = (id: string): string | undefined => webhooks.find(({ value }) => value === id)?.label;
  const query = {
    ...filters,
    subscription_id: webhookOf(filters.subscription_id) ? filters.subscription_id : '',
  };
  const list = usePages<Notification>('/v1/notifications', { query });

  const filter = (
    name: keyof typeof filters,
    noun: string,
    options: { value: string; label: string }[],
  ): ReactNode => (
    <SelectField
      label={`Filter by ${noun}`}
      hideLabel
      style={{ maxWidth: 220 }}
      value={query[name]}
      options={[{ value: '', label: `Any ${noun}` }, ...options]}
      onChange={(value) => setFilters({ ...filters, [name]: value })}
    />
  );
  const columns: Column<Notification>[] = [
    { header: 'Event', cell: ({ type }) => <span className="mono">{type}</span> },
    {
      header: 'Webhook',
      cell: ({ subscription_id }) => webhookOf(subscription_id) ?? <span className="muted">Deleted</span>,
    },
    { header: 'Status', cell: ({ status }) => <StatusBadge status={status} tone={TONES[status]} /> },
    { header: 'Last answer', cell: ({ attempts }) => attempts.length > 0 && answerOf(attempts.at(-1)!) },
    { header: 'When', cell: ({ timestamp }) => <RelativeTime time={timestamp} /> },
    {
      header: 'Actions',
      hideHeader: true,
      align: 'right',
      cell: ({ id }) => (
        <Button size="small" onClick={() => setOpenId(id)}>
          Details
        </Button>
      ),
    },
  ];

  const isFiltered = Object.values(query).some(Boolean);
  if (subscriptions.length === 0 && !isFiltered && list.rows?.length === 0) return null;
  return (
    <>
      <div className="row wrap">
        <h2 className="grow">Deliveries</h2>
        {filter('subscription_id', 'webhook', webhooks)}
        {filter(
          'type',
          'event',
          EVENT_OPTIONS.map(({ value }) => ({ value, label: value })),
        )}
        {filter(
          'status',
          'status',
          Object.keys(TONES).map((value) => ({ value, label: sentenceOf(value) })),
        )}
      </div>
      <PagedTable
        label="Deliveries"
        list={list}
        columns={columns}
        rowKey={({ id }) => id}
        empty={<Empty icon={Send} title={isFiltered ? 'No delivery matches' : 'Nothing has been sent yet'} />}
      />
      {openId && (
        <DeliveryDialog
          id={openId}
          subscriptions={subscriptions}
          onClose={() => {
            setOpenId(undefined);
            list.refetch();
          }}
        />
      )}
    </>
  );
}

const ATTEMPT_COLUMNS: Column<Attempt>[] = [
  { header: 'Attempt', cell: ({ number }) => number },
  { header: 'Answer', cell: answerOf },
  { header: 'When', cell: ({ started_at }) => <RelativeTime time={started_at} /> },
];

interface DeliveryProps {
  id: string;
  subscriptions: readonly Subscription[];
  onClose: () => void;
}

function DeliveryDialog({ id, subscriptions, onClose }: DeliveryProps): ReactNode {
  const delivery = useGet<Notification>(path`/v1/notifications/${id}`);
  const resend = useAction(() => api.post(path`/v1/notifications/${id}/resend`), {
    refresh: ['/v1/notifications'],
  });
  const subscription = subscriptions.find((one) => one.id === delivery.data?.subscription_id);
  const canResend = useCan('define') && subscription?.enabled;
  const footer = (
    <Button icon={Send} disabled={!canResend} busy={resend.isPending} onClick={() => resend.mutate()}>
      Send again
    </Button>
  );
  return (
    <Dialog open size="side" title="Delivery" onOpenChange={onClose} footer={footer}>
      <Loaded query={delivery}>
        {({ type, status, data, attempts, next_attempt_at }) => (
          <>
            <Facts
              facts={{
                Event: <span className="mono">{type}</span>,
                Status: <StatusBadge status={status} tone={TONES[status]} />,
                Webhook: subscription
                  ? `${subscription.url}${subscription.enabled ? '' : ' (switched off)'}`
                  : 'Deleted',
                'webhook-id': <span className="mono">{id}</span>,
                'Next attempt': next_attempt_at && new Date(next_attempt_at).toLocaleString(),
              }}
            />
            <JsonView label="Data" value={data} />
            {attempts.length > 0 && (
              <Table
                label="Attempts"
                rows={attempts}
                columns={ATTEMPT_COLUMNS}
                rowKey={({ number }) => number}
              />
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
