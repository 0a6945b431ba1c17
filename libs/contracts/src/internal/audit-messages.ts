import { type Static, Type } from '@sinclair/typebox';
import { Author } from '../caller';
import { defineRequest } from '../messaging';
import { AnyObject, Id, Nothing, Timestamp } from '../shapes';

/** What an audit entry says, beside its id, tenant, time and user. */
export const AuditedAction = Type.Object({
  action: Type.String(),
  target: Type.String(),
  author: Author,
  details: Type.Optional(AnyObject),
});
export type AuditedAction = Static<typeof AuditedAction>;

/** For entries that another service has committed to its outbox. An id that is already in the log is skipped. */
export const RecordAudit = defineRequest(
  'registry',
  'audit.record',
  Type.Object({
    entries: Type.Array(
      Type.Object({
        id: Id,
        tenant_id: Id,
        occurred_at: Timestamp,
        /** Only its digest is stored. */
        user: Type.Optional(Type.String()),
        audit: AuditedAction,
      }),
    ),
  }),
  Nothing,
);
