import type { ReactNode } from 'react';
import type { NotificationEvent, Subscription } from '#contracts';
import { api, path, useAction } from '../../../api';
import { FormDialog, FormText, useForm } from '../../../kit';
import { ShownOnceDialog } from '../shown-once-dialog';
import { SwitchList } from '../switch-list';
import { EVENT_OPTIONS } from './events';

const USUAL_EVENTS: NotificationEvent[] = ['call.awaiting_approval', 'call.unknown'];

export function SubscriptionDialog({
  saved,
  onClose,
}: {
  saved?: Subscription;
  onClose: () => void;
}): ReactNode {
  const options = { refresh: ['/v1/subscriptions'], inlineError: true };
  const create = useAction(
    (body: object) => api.post<{ secret: string }>('/v1/subscriptions', body),
    options,
  );
  const update = useAction((body: object) => api.patch(path`/v1/subscriptions/${saved!.id}`, body), {
    ...options,
    done: 'Webhook saved',
    onSuccess: onClose,
  });
  const form = useForm({
    initial: { url: saved?.url ?? '', name: saved?.name ?? '', events: saved?.events ?? USUAL_EVENTS },
    required: {
      url: "Enter the webhook's address.",
      name: saved?.name ? 'A name can be changed, but not removed.' : undefined,
      events: 'Choose at least one event.',
    },
    save({ url, name, events }) {
      const body = { name: name.trim() || undefined, url: url.trim(), events };
      if (!saved) return create.mutateAsync(body);
      // Only what was changed here is sent, as a colleague may have changed the rest since.
      const changed = Object.entries(body).filter(
        ([field, value]) => String(value) !== String(saved[field as keyof typeof body]),
      );
      return update.mutateAsync(Object.fromEntries(changed));
    },
  });

  if (create.data) {
    return (
      <ShownOnceDialog
        title="Your webhook is ready"
        credentials={{ 'Signing secret': create.data.secret }}
        onClose={onClose}
      >
        <p className="muted">Each request is signed with it, by the Standard Webhooks scheme.</p>
      </ShownOnceDialog>
    );
  }
  return (
    <FormDialog
      form={form}
      title={saved ? 'Edit the webhook' : 'Add a webhook'}
      submitLabel="Save webhook"
      onClose={onClose}
    >
      <FormText form={form} name="url" label="URL" mono placeholder="https://example.com/toolbus" />
      <FormText form={form} name="name" label="Name" optional />
      <SwitchList form={form} name="events" label="Send it when" options={EVENT_OPTIONS} />
    </FormDialog>
  );
}
