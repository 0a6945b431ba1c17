import { type Static, Type } from '@sinclair/typebox';
import { Author } from '../caller';
import { defineOperation } from '../operation';
import {
  AnyObject,
  Closed,
  Id,
  Label,
  Nullable,
  Page,
  pageQuery,
  TextFile,
  Timestamp,
  UserId,
} from '../shapes';

export const AuditEntry = Type.Object(
  {
    id: Id,
    at: Timestamp,
    action: Type.String({ description: 'The operation, such as `tools.save` or `calls.approve`' }),
    target: Type.String({ description: "The name or id of what it acted on. For a user, the id's digest" }),
    key_id: Nullable(Type.String({ description: 'Null for the operator, and for Toolbus itself' })),
    key_name: Nullable(Type.String()),
    actor: Author.properties.actor,
    user_digest: Type.Optional(Type.String({ description: 'Stands for the user whom it concerns' })),
    /** Such as the version that was saved. Never a secret, nor anything that was said, sent or answered. */
    details: Type.Optional(AnyObject),
  },
  { title: 'AuditEntry' },
);
export type AuditEntry = Static<typeof AuditEntry>;

const Time = Type.String({ maxLength: 64, description: 'RFC 3339, or a day in UTC. It is included' });

const filters = {
  action: Type.Optional(Label),
  target: Type.Optional(Label),
  key_id: Type.Optional(Id),
  actor: Type.Optional(Label),
  user: Type.Optional(UserId),
  from: Type.Optional(Time),
  to: Type.Optional(Time),
};

const reading = { method: 'GET', owner: 'registry', access: ['read'] } as const;

export const ListAuditEntries = defineOperation({
  ...reading,
  id: 'audit.list',
  summary: 'List who changed, decided or erased what, newest first',
  path: '/v1/audit',
  query: Closed({ ...pageQuery, ...filters }),
  response: Page(AuditEntry),
});

export const GetAuditCsv = defineOperation({
  ...reading,
  id: 'audit.get_csv',
  summary: 'Download the audit log as CSV',
  path: '/v1/audit/csv',
  query: Closed(filters),
  mediaType: 'text/csv',
  // It may first wait a minute for other downloads.
  timeoutMs: 2 * 60_000,
  response: TextFile,
});
