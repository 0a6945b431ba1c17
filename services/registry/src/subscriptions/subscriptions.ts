import { Injectable } from '@nestjs/common';
import { MoreThan } from 'typeorm';
import { CreateSubscription, DeleteSubscription, UpdateSubscription } from '#contracts';
import { Id, invalidField, notFound, ToolbusError } from '#contracts';
import type { OperationReply, PageOf, PayloadOf, Receiver, Subscription } from '#contracts';
import { jsonEquals } from '#json';
import { audited } from '../audit/audited';
import { recordAudit } from '../audit/record-audit';
import { SUBSCRIBERS_FORMAT } from '../plans/tenant-context';
import { subscriptionSecretName } from '../secrets/secret-names';
import { ensureSigningSecret, Vault } from '../secrets/vault';
import { createOnce, removedSince } from '../storage/create-once';
import { SecretRow, SubscriptionRow } from '../storage/entities';
import { type Paging, readPage } from '../storage/paging';
import { type ChangeRequest, type LockedRows, type TenantRows, Transactions } from '../storage/transactions';

const MAX_SUBSCRIPTIONS = 10;
const EDITABLE_FIELDS = ['url', 'events', 'name', 'enabled'] as const;

@Injectable()
export class Subscriptions {
  constructor(
    private readonly transactions: Transactions,
    private readonly vault: Vault,
  ) {}

  /** A repeat finds what the first try made. */
  create(request: PayloadOf<typeof CreateSubscription>): Promise<Subscription & { secret: string }> {
    const {
      caller: { tenant_id },
      body: { events, name, enabled = true },
    } = request;
    const url = receiverUrl(request.body.url);
    const create = audited(request.caller, CreateSubscription, (rows) =>
      createOnce(rows, request, async (id, isRepeat) => {
        const others = await rows.manager.findBy(SubscriptionRow, { tenant_id });
        if (!others.some((other) => other.id === id)) {
          if (isRepeat) throw removedSince('subscription');
          if (others.length >= MAX_SUBSCRIPTIONS) {
            throw new ToolbusError(
              'conflict',
              `A tenant may have ${MAX_SUBSCRIPTIONS} subscriptions. Delete one first.`,
            );
          }
          const created_at = new Date();
          await rows.manager.insert(SubscriptionRow, {
            id,
            tenant_id,
            url,
            events,
            name,
            enabled,
            created_at,
          });
          await updateSubscribers(rows);
          rows.audit(id, { events, enabled });
        }
        const secret = await ensureSigningSecret(
          this.vault,
          rows,
          subscriptionSecretName(id),
          'subscription',
        );
        return { ...subscriptionOf(await rowOf(rows, id)), secret };
      }),
    );
    return this.transactions.lock(tenant_id, create);
  }

  get(tenant_id: string, id: string): Promise<Subscription> {
    return this.transactions.read(tenant_id, async (rows) => subscriptionOf(await rowOf(rows, id)));
  }

  list(tenant_id: string, paging: Paging): Promise<PageOf<Subscription>> {
    return readPage(paging, {
      position: Id,
      positionOf: (subscription: Subscription) => subscription.id,
      fetch: (after, take) =>
        this.transactions.read(tenant_id, async ({ manager }) => {
          const where = { tenant_id, ...(after && { id: MoreThan(after) }) };
          return (await manager.find(SubscriptionRow, { where, order: { id: 'ASC' }, take })).map(
            subscriptionOf,
          );
        }),
    });
  }

  update(request: PayloadOf<typeof UpdateSubscription>): Promise<OperationReply<Subscription>> {
    const update = audited(request.caller, UpdateSubscription, async (rows) => {
      const row = await rowOf(rows, request.params.id);
      const { url = row.url, events = row.events, name = row.name, enabled = row.enabled } = request.body;
      const changes = { url: receiverUrl(url), events, name, enabled, gone_at: enabled ? null : row.gone_at };
      await rows.manager.update(SubscriptionRow, { id: row.id }, changes);
      await updateSubscribers(rows);
      // Only the names of the fields, since a URL may hold a credential.
      const changed = EDITABLE_FIELDS.filter((field) => !jsonEquals(row[field], changes[field]));
      if (changed.length > 0) rows.audit(row.id, { changed });
      return { body: subscriptionOf({ ...row, ...changes }) };
    });
    return this.transactions.change(request, update);
  }

  delete(request: ChangeRequest, id: string): Promise<OperationReply<object>> {
    const erase = audited(request.caller, DeleteSubscription, async (rows) => {
      const { tenant_id } = await rowOf(rows, id);
      await rows.manager.delete(SubscriptionRow, { id });
      await rows.manager.delete(SecretRow, { tenant_id, name: subscriptionSecretName(id) });
      await updateSubscribers(rows);
      rows.audit(id);
      return { body: {} };
    });
    return this.transactions.change(request, erase);
  }

  receiverOf(tenant_id: string, id: string): Promise<Receiver | undefined> {
    return this.transactions.read(tenant_id, async (rows) => {
      const row = await rows.manager.findOneBy(SubscriptionRow, { tenant_id, id, enabled: true });
      if (!row) return undefined;
      const name = subscriptionSecretName(id);
      return { url: row.url, secret: (await this.vault.read(rows, [name])).get(name)! };
    });
  }

  markGone(tenant_id: string, id: string, url: string): Promise<void> {
    return this.transactions.lock(tenant_id, async (rows) => {
      const gone = { enabled: false, gone_at: new Date() };
      const { affected } = await rows.manager.update(
        SubscriptionRow,
        { tenant_id, id, url, enabled: true },
        gone,
      );
      if (!affected) return;
      await updateSubscribers(rows);
      const details = { changed: ['enabled'], cause: 'receiver_gone' };
      await recordAudit(rows, { action: UpdateSubscription.id, target: id, author: {}, details });
    });
  }
}

/** Copies the subscriptions to the tenant's row, so that authenticating a request need not read them. */
async function updateSubscribers(rows: LockedRows): Promise<void> {
  const { manager, tenant_id } = rows;
  const enabled = await manager.find(SubscriptionRow, {
    where: { tenant_id, enabled: true },
    order: { id: 'ASC' },
  });
  const subscribers: Record<string, string[]> = {};
  for (const { id, events } of enabled) for (const event of events) (subscribers[event] ??= []).push(id);
  const text = Object.keys(subscribers).length > 0 ? SUBSCRIBERS_FORMAT.write(subscribers) : null;
  await rows.query('UPDATE tenants SET subscribers = $2 WHERE id = $1', [tenant_id, text]);
}

async function rowOf({ manager, tenant_id }: TenantRows, id: string): Promise<SubscriptionRow> {
  const row = await manager.findOneBy(SubscriptionRow, { tenant_id, id });
  if (!row) throw notFound('subscription', id);
  return row;
}

function subscriptionOf({
  id,
  url,
  events,
  name,
  enabled,
  gone_at,
  created_at,
}: SubscriptionRow): Subscription {
  const times = { gone_at: gone_at?.toISOString(), created_at: created_at.toISOString() };
  return { id, url, events, name: name ?? undefined, enabled, ...times };
}

/** The URL as it will be requested. Whether its address may be reached is decided at each attempt. */
function receiverUrl(given: string): string {
  const url = URL.parse(given);
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw invalidField('url', 'must be a URL that starts with http:// or https://');
  }
  if (url.username || url.password) {
    throw invalidField('url', 'must not hold a user or a password; verify the signature instead');
  }
  if (given.includes('{secrets.') || given.includes('{connections.')) {
    throw invalidField('url', 'cannot use secrets or connections; verify the signature instead');
  }
  return url.href;
}
