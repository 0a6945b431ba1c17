import type {
  BillingContext,
  CallStatus,
  CallVia,
  HiddenValue,
  SystemContext,
  TenantLimits,
} from '#contracts';
import { storedFormat } from '#database';
import type { JsonObject } from '#json';
import type { CallProgress, CallSpec, StoredCall } from '../calls/stored-call';

interface SpecV1 {
  variables: JsonObject;
  hiddenVariables?: string[];
  hiddenValues?: HiddenValue[];
  system: SystemContext;
}

export const SPEC_FORMAT = storedFormat<CallSpec>([
  ({ variables, hiddenVariables, hiddenValues, system, ...spec }: SpecV1) => ({
    ...spec,
    scope: { variables, hidden_variables: hiddenVariables, hidden_values: hiddenValues, system },
  }),
]);

interface ProgressV1 {
  limits: TenantLimits;
  terms?: BillingContext;
}

export const PROGRESS_FORMAT = storedFormat<CallProgress, string>([
  ({ limits, terms, ...progress }: ProgressV1, tenantId) => ({
    ...progress,
    context: { tenant_id: tenantId, limits, billing: terms },
  }),
]);

export const CALL_COLUMNS =
  'id, tenant_id, conversation_id, status, revision, lease, created_at, finished_at, spec, progress';

/** SQL for a call's size. PostgreSQL knows it without reading the texts. */
export const CALL_BYTES = 'octet_length(spec) + octet_length(progress)';

// The statuses are spelt out, so that a prepared plan can use a partial index.
export const IS_OPEN = `status IN ('queued', 'running', 'awaiting_approval', 'awaiting_connection') AND erased_at IS NULL`;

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

/** The words of the column `via`, or patterns for them. */
export function viaWords({ tools, agents }: CallVia): string[] {
  return [...tools.map((name) => `tools:${name}`), ...agents.map((name) => `agents:${name}`)];
}

/** For the column `refused_parameters`. As JSON, a path holds no line break and no U+0000. */
export function parameterLines(paths: string[]): string {
  return paths.map((path) => JSON.stringify(path)).join('\n');
}

/** SQL for the time that many milliseconds from now. Replicas' clocks may differ, so the database's is used. */
export function inMs(milliseconds: string): string {
  return `now() + ${milliseconds}::float8 * interval '1 millisecond'`;
}
