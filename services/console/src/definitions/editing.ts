import { useEffect, useRef, useState } from 'react';
import { etagOf } from '#contracts';
import { stringifyJson } from '#json';
import { fieldError, useAction } from '../api';
import { type Draft, sentenceOf, toast, useDraft, useHeld } from '../kit';
import { conflictIn, saveOver } from './conditional-save';
import type { Conflict } from './conflict-dialog';
import { type BodyOf, bodyOf, type Kind, resourceOf, type Versioned } from './kinds';
import { WITH_DRAFTS } from './library';
import { hasOnlyMoved, mergeEdits } from './merge';
import { refusalOfNames } from './name-field';

export interface Editing<Body> {
  kind: Kind;
  name: string;
  /** Undefined until the first save. */
  version: number | undefined;
  /** Of that version. */
  etag: string | undefined;
  /** That version is a draft, which serves nobody. `draft` holds the edits that are not saved at all. */
  isDraftVersion: boolean;
  /** The draft that the edits began from, if any. Somebody else may have saved another version since. */
  baseDraft: number | undefined;
  draft: Draft<Body>;
  hasChanges: boolean;
  /** Somebody else has deleted it since the editor was opened. */
  isDeleted: boolean;
  /** For `NameFaults`. */
  nameFaults: Map<string, string>;
  /** An edit that takes something away. It can be undone until the next edit. */
  remove(what: string, after: Body): void;
  removal?: { what: string; undo(): void };
  isSaving: boolean;
  isSavingDraft: boolean;
  /** Saves, if there is anything to save, and gives what is stored. Rejects if that fails. */
  save(options?: { asDraft: boolean }): Promise<Versioned>;
  error: Error | null;
  conflict?: Conflict;
  /** What the last refusal said of a field, until the next edit. */
  errorOf(field: string): string | undefined;
}

export function useEditing<D extends Versioned>(
  kind: Kind,
  name: string,
  listed: D | undefined,
  blank: BodyOf<D>,
): Editing<BodyOf<D>> {
  type Body = BodyOf<D>;
  const [reply, setReply] = useState<{ stored: D; replaces: D | undefined }>();
  // The list lags where reading it again has failed.
  const stored = reply && reply.replaces === listed ? reply.stored : listed;
  // Edits to a deleted definition begin from its last version, so that saving them asks before it comes back.
  const [last, setLast] = useState(stored);
  if (stored && stored !== last) setLast(stored);
  const saved = stored ?? last;
  const [nameFaults] = useState(() => new Map<string, string>());
  const etag = saved && etagOf(saved);
  const draft = useDraft(`${kind}.${name}`, saved ? bodyOf(saved) : blank, etag);
  const baseDraft = useHeld(saved?.draft ? saved.version : undefined, draft.etag !== etag);
  const [removed, setRemoved] = useState<{ what: string; before: Body; after: Body }>();
  const saving = useAction(
    (sent: { body: Body; etag: string | null; asDraft?: boolean }) =>
      saveOver<D>(resourceOf(kind, name), sent.body, sent.etag, {
        save: { draft: sent.asDraft || undefined },
        // A merge with somebody's draft would make it serve, unless a draft is what is being saved.
        read: sent.asDraft || baseDraft ? WITH_DRAFTS : undefined,
      }),
    {
      refresh: [`/v1/${kind}s`],
      inlineError: true,
      onSuccess: (stored, sent) => {
        toast(savedText(kind, stored, sent.asDraft));
        setReply({ stored, replaces: listed });
        draft.markSaved(sent.body, etagOf(stored));
        setRemoved(undefined);
      },
    },
  );
  const latest = useRef(draft);
  useEffect(() => {
    latest.current = draft;
  });

  /** Where either person has only moved things on the canvas, there is nothing to ask about. */
  async function saveWithMoves(refusal: unknown, asDraft?: boolean): Promise<D> {
    const current = conflictIn<D>(refusal)?.current;
    if (!current) throw refusal;
    const bodies = { base: latest.current.readBase(), mine: latest.current.value, theirs: bodyOf(current) };
    const wouldPublishTheirs = current.draft && !asDraft;
    if (
      !hasOnlyMoved(bodies.base, bodies.theirs) &&
      (wouldPublishTheirs || !hasOnlyMoved(bodies.base, bodies.mine))
    )
      throw refusal;
    const body = mergeEdits(bodies).merged as Body;
    draft.rebase(body, bodies.theirs, etagOf(current));
    return saving.mutateAsync({ body, etag: etagOf(current), asDraft });
  }

  const isCurrent = (body: Body | undefined): boolean =>
    stringifyJson(body ?? null) === stringifyJson(draft.value);
  const hasChanges = draft.isDirty || !saved;
  // A refusal names places in lists, which an edit may have moved.
  const error = saving.error && isCurrent(saving.variables?.body) ? saving.error : null;
  const conflictWith = (current: D | undefined): Conflict => ({
    base: draft.readBase(),
    mine: draft.value,
    theirs: current && bodyOf(current),
    save(merged) {
      const sent = {
        body: merged as Body,
        etag: current ? etagOf(current) : null,
        asDraft: saving.variables?.asDraft,
      };
      draft.rebase(sent.body, current ? bodyOf(current) : blank, sent.etag);
      saving.mutate(sent);
    },
    dismiss: saving.reset,
  });
  const conflict = conflictIn<D>(error);
  return {
    kind,
    name,
    version: saved?.version,
    etag,
    isDraftVersion: saved?.draft === true,
    baseDraft,
    draft,
    hasChanges,
    isDeleted: saved !== stored,
    nameFaults,
    remove(what, after) {
      setRemoved({ what, before: draft.value, after });
      draft.set(after);
    },
    removal:
      removed && isCurrent(removed.after)
        ? { what: removed.what, undo: () => draft.set(removed.before) }
        : undefined,
    isSaving: saving.isPending,
    isSavingDraft: saving.isPending && saving.variables.asDraft === true,
    async save(options) {
      const refusal = refusalOfNames(nameFaults);
      if (refusal) {
        toast.error(refusal.message);
        throw refusal;
      }
      if (stored && !hasChanges) return stored;
      return saving
        .mutateAsync({ body: draft.value, etag: draft.etag, ...options })
        .catch((cause) => saveWithMoves(cause, options?.asDraft));
    },
    error,
    conflict: conflict && conflictWith(conflict.current),
    errorOf: (field) => fieldError(error, field),
  };
}

function savedText(kind: Kind, { draft, version }: Versioned, asDraft = false): string {
  if (draft) return 'Draft saved';
  return asDraft ? `This equals version ${version}, so no draft is pending` : `${sentenceOf(kind)} saved`;
}
