import type { FileAccess } from '#contracts';
import { type StoredCall, toolOf, userOf } from '../calls/stored-call';
import { originOf } from '../repeats/once-claim';
import { idsWrittenIn } from './argument-files';

/** What keeps the files that a call gives: its outermost conversation, or the standalone call that all began with. */
export function holderOf(call: StoredCall): string {
  return originOf(call).conversation_id;
}

export function heldFilesOf(call: StoredCall): FileAccess {
  return { tenant_id: call.tenantId, conversation_id: holderOf(call) };
}

/** What the tenant's own code may name for this call: its user's files and nobody's, or with no user, any. */
export function clientFilesOf(call: StoredCall): FileAccess {
  return { tenant_id: call.tenantId, user: userOf(call) };
}

/** What the call's arguments may name, where no definition has written the id. */
export function nameableFilesOf(call: StoredCall): FileAccess {
  if (call.conversationId !== undefined) return heldFilesOf(call);
  const isOnlyNobodys = call.spec.isFromOutsideModel && userOf(call) === undefined;
  return { ...clientFilesOf(call), exact_user: isOnlyNobodys || undefined };
}

/**
 * The ids that are spelled out in its tool's defaults, its workflow node, or those of the calls around it. What a
 * variable brings into a default is not among them, since a model or an endpoint may have written it.
 */
export function definedFilesOf(call: StoredCall): string[] {
  const { definedFiles = [], origin } = call.spec;
  return idsWrittenIn([toolOf(call).inputs ?? null, definedFiles, origin?.defined_files ?? []]);
}
