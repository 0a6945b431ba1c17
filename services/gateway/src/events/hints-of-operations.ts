import type { Bus } from '#bus';
import type { ChangeKind, Operation, OperationRequest } from '#contracts';

/**
 * By an operation's id, or else its resource. Any other change in the registry is one of `definitions`.
 * Work that goes on after its request is also hinted by its owner, at each commit.
 */
const KINDS: Record<string, ChangeKind[]> = {
  'conversations.create_token': [],
  'tenants.create_key': ['definitions'],
  'tool_previews.create': [],
  'tool_search.run': [],
  'conversations.delete': ['conversations', 'calls', 'files'],
  connections: ['users'],
  files: ['files'],
  meter_events: ['usage'],
  notifications: ['notifications'],
  tenants: ['account'],
  user_defaults: ['users'],
  users: ['users'],
};

/** Call it once the operation has succeeded. */
export function hintAt(bus: Bus, { id, method, owner }: Operation, request: OperationRequest): void {
  if (method === 'GET') return;
  const resource = id.slice(0, id.indexOf('.'));
  const tenantId =
    resource === 'tenants' ? (request.params as { id?: string }).id : request.caller?.tenant_id;
  if (!tenantId) return;
  const kinds = KINDS[id] ?? KINDS[resource] ?? (owner === 'registry' ? ['definitions' as const] : []);
  for (const kind of kinds) bus.hint(tenantId, kind);
}
