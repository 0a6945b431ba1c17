import { type Static, Type } from '@sinclair/typebox';
import { defineOperation } from '../operation';
import { ById, Choice, Closed, Id, Ignored, Label, Page, PageQuery, Timestamp } from '../shapes';

export const NotificationEvent = Choice([
  'call.awaiting_approval',
  'call.awaiting_connection',
  'call.unknown',
  'turn.finished',
  'workflow_run.finished',
  'connection.lost',
  'limit.approaching',
  'limit.reached',
]);
export type NotificationEvent = Static<typeof NotificationEvent>;

const settingFields = {
  url: Type.String({ minLength: 1, maxLength: 2048 }),
  events: Type.Array(NotificationEvent, { minItems: 1, uniqueItems: true }),
  name: Type.Optional(Label),
};

const subscriptionFields = {
  id: Id,
  ...settingFields,
  enabled: Type.Boolean(),
  gone_at: Type.Optional(Type.String({ description: 'When its URL answered 410, which disabled it' })),
  created_at: Timestamp,
};
export const Subscription = Type.Object(subscriptionFields, { title: 'Subscription' });
export type Subscription = Static<typeof Subscription>;

const SubscriptionInput = Closed({
  ...settingFields,
  enabled: Type.Optional(Type.Boolean()),
  id: Ignored,
  gone_at: Ignored,
  created_at: Ignored,
  secret: Ignored,
});

export const CreateSubscription = defineOperation({
  id: 'subscriptions.create',
  summary: 'Have events sent to a webhook. The secret that signs them is shown only here',
  method: 'POST',
  path: '/v1/subscriptions',
  owner: 'registry',
  access: ['define'],
  repeatable: true,
  body: SubscriptionInput,
  statuses: [201],
  response: Type.Object({ ...subscriptionFields, secret: Type.String() }),
});

export const ListSubscriptions = defineOperation({
  id: 'subscriptions.list',
  summary: 'List subscriptions',
  method: 'GET',
  path: '/v1/subscriptions',
  owner: 'registry',
  access: ['define', 'read'],
  query: PageQuery,
  response: Page(Subscription),
});

const one = { path: '/v1/subscriptions/{id}', owner: 'registry', params: ById } as const;

export const GetSubscription = defineOperation({
  ...one,
  id: 'subscriptions.get',
  summary: 'Read a subscription',
  method: 'GET',
  access: ['define', 'read'],
  response: Subscription,
});

export const UpdateSubscription = defineOperation({
  ...one,
  id: 'subscriptions.update',
  summary: "Change a subscription's URL, events or name, or enable or disable it",
  method: 'PATCH',
  access: ['define'],
  body: Type.Partial(SubscriptionInput),
  response: Subscription,
});

export const DeleteSubscription = defineOperation({
  ...one,
  id: 'subscriptions.delete',
  summary: 'Delete a subscription. Its pending notifications are not sent',
  method: 'DELETE',
  access: ['define'],
  statuses: [204],
});
