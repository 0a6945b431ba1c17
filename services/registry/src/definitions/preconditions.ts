import { etagOf, type Preconditions, ToolbusError } from '#contracts';
import type { KindName } from '../storage/entities';
import type { LockedRows } from '../storage/transactions';
import { pendingDraftOf } from './drafts';
import { Versions } from './versions';

/**
 * What a change replaces, and so what its client must have read: the serving version, the pending draft where there is
 * one, or either of them.
 */
export type Replaced = 'serving' | 'draft' | 'either';

/** Throws `version_conflict` unless the definition stands as the client expects. Gives the version that `match` names. */
export async function checkPreconditions(
  rows: LockedRows,
  kind: KindName,
  name: string,
  { match, none_match }: Preconditions = {},
  replaced: Replaced = 'either',
): Promise<number | undefined> {
  if (!match && !none_match) return undefined;
  const pending = replaced === 'serving' ? undefined : await pendingDraftOf(rows, kind, name);
  const current = (replaced === 'draft' && pending) || (await new Versions(rows, kind).current(name));
  const accepted = [current, pending].filter((each) => each !== undefined);
  const conflict = (state: string): ToolbusError =>
    new ToolbusError('version_conflict', `The ${kind} "${name}" ${state}. Nothing was changed.`);

  const matched = accepted.find((each) => match?.includes(etagOf(each)));
  if (match && !matched && !(match.includes('*') && accepted.length > 0)) {
    const [found] = accepted;
    if (!found) throw conflict('does not exist, or has been deleted since you read it');
    throw conflict(
      found.draft
        ? `has a draft that you have not read, version ${found.version}`
        : `has been saved since you read it, and is now at version ${found.version}`,
    );
  }
  if (current && (none_match?.includes('*') || none_match?.includes(etagOf(current))))
    throw conflict('exists already');
  return matched?.version;
}
