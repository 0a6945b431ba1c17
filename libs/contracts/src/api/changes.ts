import { type Static, Type } from '@sinclair/typebox';
import { defineBroadcast } from '../messaging';
import { defineOperation } from '../operation';

/** docs/changes.md says what each covers. */
export const CHANGE_KINDS = [
  'account',
  'calls',
  'conversations',
  'definitions',
  'files',
  'notifications',
  'schedules',
  'suite_runs',
  'usage',
  'users',
  'workflow_runs',
] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

/** Any text, so that a kind which a newer replica has added is passed on. */
const Changes = Type.Object({ kinds: Type.Array(Type.String()) });

export type ChangeEvent =
  { name: 'ready'; data: Record<string, never> } | { name: 'changed'; data: Static<typeof Changes> };

export const FollowChanges = defineOperation({
  id: 'changes.follow',
  summary: "Server-sent events: `ready`, then `changed` with the `kinds` of the tenant's data to read again",
  method: 'GET',
  path: '/v1/changes',
  owner: 'gateway',
  access: ['read'],
});

/** The key is the tenant's id. `Bus.hint` sends it. */
export const TenantChanged = defineBroadcast('tenant.changed', Changes);
