import { type Static, Type } from '@sinclair/typebox';
import { TenantLimits } from '../caller';
import { defineRequest, type ServiceName } from '../messaging';
import { Count, Id, Timestamp } from '../shapes';

const UserKey = Type.Object({ tenant_id: Id, user: Type.String() });

/** A user's own limits, and the tenant's defaults for the others. */
export const ReadUserLimits = defineRequest('registry', 'users.read_limits', UserKey, TenantLimits, {
  batched: true,
});

/** Whose data is erased: a user's, or without one the whole tenant's. */
const DataOwner = Type.Object({
  tenant_id: Id,
  user: Type.Optional(Type.String()),
  /** A user's work that was created after this is left, so that the erasure ends even if they keep working. */
  cutoff: Type.Optional(Timestamp),
});
export type DataOwner = Static<typeof DataOwner>;

/** `done` once the service holds nothing of it, not even in its outbox. Until then it is asked again. */
const ErasureProgress = Type.Object({ done: Type.Boolean() });
export type ErasureProgress = Static<typeof ErasureProgress>;

function defineUserDataRequests(owner: ServiceName) {
  return {
    /** The next ids, in the order of their UTF-8 bytes. */
    listUsers: defineRequest(
      owner,
      'users.list_ids',
      Type.Object({
        tenant_id: Id,
        prefix: Type.Optional(Type.String()),
        after: Type.Optional(Type.String()),
        limit: Count,
      }),
      Type.Object({ users: Type.Array(Type.String()) }),
    ),
    /** Each does a bounded share of the cancelling and erasing. */
    eraseUser: defineRequest(
      owner,
      'users.erase',
      Type.Object({ ...DataOwner.properties, user: Type.String() }),
      ErasureProgress,
    ),
    eraseTenant: defineRequest(owner, 'tenants.erase', Type.Object({ tenant_id: Id }), ErasureProgress),
  };
}

/** What the registry asks of each service that stores users' data, in the order of an erasure. */
export const USER_DATA = {
  orchestrator: defineUserDataRequests('orchestrator'),
  executor: defineUserDataRequests('executor'),
  billing: defineUserDataRequests('billing'),
};

/** Cancels a bounded share of the open calls that no turn waits for. It erases nothing. */
export const CancelStandaloneCalls = defineRequest(
  'executor',
  'calls.cancel_standalone',
  DataOwner,
  Type.Object({}),
);

/** `done` once the bytes of the owner's deleted files are gone. It is apart, as a bucket's outage must delay nothing else. */
export const AwaitFilePurge = defineRequest('orchestrator', 'files.await_purge', DataOwner, ErasureProgress);
