import type { CallStatus } from '#contracts';
import type { StoredCall } from '../calls/stored-call';
import { PROGRESS_FORMAT, SPEC_FORMAT } from './formats';

export const CALL_COLUMNS =
  'id, tenant_id, conversation_id, status, revision, lease, created_at, finished_at, spec, progress';

export interface CallRow {
  id: string;
  tenant_id: string;
  conversation_id: string | null;
  status: CallStatus;
  revision: number;
  lease: string | null;
  created_at: Date;
  finished_at: Date | null;
  spec: string;
  progress: string;
}

export function fromRow(row: CallRow): StoredCall {
  return {
    id: row.id,
    tenantId: row.tenant_id,
    conversationId: row.conversation_id ?? undefined,
    status: row.status,
    revision: row.revision,
    lease: row.lease ?? undefined,
    createdAt: row.created_at,
    finishedAt: row.finished_at ?? undefined,
    spec: SPEC_FORMAT.read(row.spec),
    progress: PROGRESS_FORMAT.read(row.progress, row.tenant_id),
  };
}

/** SQL for the time that many milliseconds from now. Replicas' clocks may differ, so the database's is used. */
export function inMs(milliseconds: string): string {
  return `now() + ${milliseconds}::float8 * interval '1 millisecond'`;
}
