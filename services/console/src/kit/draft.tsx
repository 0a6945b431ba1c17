import { type ReactNode, useState, useSyncExternalStore } from 'react';
import { parseStoredJson, stringifyJson } from '#json';
import { useSession } from '../session/session';
import { Button } from './button';
import { ConfirmDialog } from './dialog';
import { draftNames, readDraft, type StoredDraft, watchDrafts, writeDraft } from './draft-store';
import { useHasOpenCopy } from './open-copies';
import { Notice } from './states';
import { useHeld } from './use-held';

export interface Draft<T> {
  value: T;
  set(next: T | ((current: T) => T)): void;
  patch(fields: Partial<T>): void;
  isDirty: boolean;
  /** The edits are from an earlier visit. */
  wasRestored: boolean;
  /** They were restored, and what is saved has changed since they began. */
  isStale: boolean;
  /** The ETag of the definition that the edits began from. Null where they began from none. */
  etag: string | null;
  /** What was saved when the edits began. */
  readBase(): T;
  discard(): void;
  /** Call it after a save, with the value that was sent. What has been typed since then stays. */
  markSaved(sent: T, etag?: string): void;
  /** Goes on with `value`, as edits to a version that somebody else has saved. */
  rebase(value: T, base: T, etag: string | null): void;
}

function useKey(name: string): string {
  const session = useSession();
  return `${session.holder === 'tenant' ? session.account.tenant.id : 'operator'}.${name}`;
}

/** The rest of each name that has unsaved edits and starts with `prefix`. */
export function useDraftNames(prefix: string): string[] {
  const start = useKey(prefix);
  // As text, since a snapshot must stay the same while nothing changes.
  const names = useSyncExternalStore(watchDrafts, () =>
    stringifyJson([...new Set(draftNames())].filter((key) => key.startsWith(start)).sort()),
  );
  return parseStoredJson<string[]>(names).map((key) => key.slice(start.length));
}

/** Edits to `newest`, the saved value, which must be JSON. They outlast a failed save, a reload and leaving the page. */
export function useDraft<T>(name: string, newest: T, newestEtag: string | null = null): Draft<T> {
  const key = useKey(name);
  const stored = useSyncExternalStore(watchDrafts, () => readDraft<T>(key));
  const [editedKey, setEditedKey] = useState<string>();
  const hasOpenCopy = useHasOpenCopy();
  const newestText = stringifyJson(newest);
  const savedText = useHeld(newestText, hasOpenCopy);
  const savedEtag = useHeld(newestEtag, hasOpenCopy);
  const saved = savedText === newestText ? newest : parseStoredJson<T>(savedText);
  const isDirty = stored !== undefined && stringifyJson(stored.value) !== savedText;

  function set(next: T | ((current: T) => T)): void {
    const kept = readDraft<T>(key);
    // Edits that equal what is saved are over, though a reload in the middle of their save leaves them stored.
    const current =
      kept && stringifyJson(kept.value) !== savedText
        ? kept
        : { value: saved, base: savedText, etag: savedEtag };
    const value = typeof next === 'function' ? (next as (current: T) => T)(current.value) : next;
    setEditedKey(key);
    writeDraft(key, stringifyJson(value) === savedText ? undefined : { ...current, value });
  }

  return {
    value: stored ? stored.value : saved,
    set,
    patch: (fields) => set((current) => ({ ...current, ...fields })),
    isDirty,
    wasRestored: isDirty && editedKey !== key,
    isStale: isDirty && editedKey !== key && stored.base !== savedText,
    etag: stored ? etagOfBase(stored, savedText, savedEtag) : savedEtag,
    readBase: () => (stored ? parseStoredJson<T>(stored.base) : saved),
    discard: () => writeDraft(key, undefined),
    rebase: (value, base, etag) => writeDraft(key, { value, base: stringifyJson(base), etag }),
    markSaved(sent, etag) {
      const current = readDraft<T>(key);
      const base = stringifyJson(sent);
      writeDraft(
        key,
        current && stringifyJson(current.value) !== base ? { ...current, base, etag } : undefined,
      );
    },
  };
}

/** An older console stored no ETag. Null then makes the save conflict with whatever has been saved since. */
function etagOfBase(
  { base, etag }: StoredDraft<unknown>,
  savedText: string,
  savedEtag: string | null,
): string | null {
  if (etag !== undefined) return etag;
  return base === savedText ? savedEtag : null;
}

export function DraftNotice({
  draft,
}: {
  draft: Pick<Draft<unknown>, 'wasRestored' | 'isStale' | 'discard'>;
}): ReactNode {
  if (!draft.wasRestored) return null;
  const discard = (
    <Button size="small" onClick={draft.discard}>
      Discard edits
    </Button>
  );
  return (
    <Notice tone={draft.isStale ? 'warning' : 'accent'} action={discard}>
      Your unsaved edits were restored.
      {draft.isStale && ' Another version has been saved since.'}
    </Notice>
  );
}

export function DiscardDialog({
  draft,
  open,
  onClose,
}: {
  draft: Pick<Draft<unknown>, 'discard'>;
  open: boolean;
  onClose: () => void;
}): ReactNode {
  return (
    <ConfirmDialog
      open={open}
      title="Discard your edits?"
      confirmLabel="Discard"
      danger
      onOpenChange={onClose}
      onConfirm={draft.discard}
    >
      All that you have not saved is lost.
    </ConfirmDialog>
  );
}
