import { useState } from 'react';
import { etagOf } from '#contracts';
import { stringifyJson } from '#json';
import { fieldError, useAction } from '../api';
import { type Draft, sentenceOf, useDraft } from '../kit';
import { conflictIn, saveOver } from './conditional-save';
import type { Conflict } from './conflict-dialog';
import { type BodyOf, bodyOf, type Kind, resourceOf, type Versioned } from './kinds';

export interface Editing<Body> {
  kind: Kind;
  name: string;
  /** Undefined until the first save. */
  version: number | undefined;
  /** Of that version. */
  etag: string | undefined;
  draft: Draft<Body>;
  hasChanges: boolean;
  /** An edit that takes something away. It can be undone until the next edit. */
  remove(what: string, after: Body): void;
  removal?: { what: string; undo(): void };
  isSaving: boolean;
  /** Saves, if there is anything to save. Rejects if that fails. */
  save(): Promise<void>;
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
  const [reply, setReply] = useState<D>();
  // The list lags where reading it again has failed.
  const saved = reply && reply.created_at > (listed?.created_at ?? '') ? reply : listed;
  const etag = saved && etagOf(saved);
  const draft = useDraft(`${kind}.${name}`, saved ? bodyOf(saved) : blank, etag);
  const [removed, setRemoved] = useState<{ what: string; before: Body; after: Body }>();
  const saving = useAction(
    (sent: { body: Body; etag: string | null }) => saveOver<D>(resourceOf(kind, name), sent.body, sent.etag),
    {
      refresh: [`/v1/${kind}s`],
      inlineError: true,
      done: `${sentenceOf(kind)} saved`,
      onSuccess: (stored, sent) => {
        setReply(stored);
        draft.markSaved(sent.body, etagOf(stored));
        setRemoved(undefined);
      },
    },
  );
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
      const sent = { body: merged as Body, etag: current ? etagOf(current) : null };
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
    draft,
    hasChanges,
    remove(what, after) {
      setRemoved({ what, before: draft.value, after });
      draft.set(after);
    },
    removal:
      removed && isCurrent(removed.after)
        ? { what: removed.what, undo: () => draft.set(removed.before) }
        : undefined,
    isSaving: saving.isPending,
    async save() {
      if (hasChanges) await saving.mutateAsync({ body: draft.value, etag: draft.etag });
    },
    error,
    conflict: conflict && conflictWith(conflict.current),
    errorOf: (field) => fieldError(error, field),
  };
}
