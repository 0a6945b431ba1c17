import { etagOf, type Preconditions, ToolbusError } from '#contracts';
import type { KindName } from '../storage/entities';
import type { LockedRows } from '../storage/transactions';
import { Versions } from './versions';

/** Throws `version_conflict` unless the definition stands as the client expects. */
export async function checkPreconditions(
  rows: LockedRows,
  kind: KindName,
  name: string,
  { match, none_match }: Preconditions = {},
): Promise<void> {
  if (!match && !none_match) return;
  const newest = await new Versions(rows, kind).newest(name);
  const isAmong = (tags: string[]): boolean =>
    newest !== undefined && (tags.includes('*') || tags.includes(etagOf(newest)));
  const conflict = (state: string): ToolbusError =>
    new ToolbusError('version_conflict', `The ${kind} "${name}" ${state}. Nothing was changed.`);

  if (match && !isAmong(match)) {
    throw conflict(
      newest
        ? `has been saved since you read it, and is now at version ${newest.version}`
        : 'does not exist, or has been deleted since you read it',
    );
  }
  if (none_match && isAmong(none_match)) throw conflict('exists already');
}
