import { LIMITS, type StoredFile } from '#contracts';
import { api, hasCode, path, useAction } from '../../api';
import { type Uploads, useUploads } from '../../files/use-uploads';
import { type Draft, toast, useDraft } from '../../kit';

/** One part is the text. */
const MOST_FILES = LIMITS.partsPerMessage - 1;

/** The files of a message that is being written. */
export interface Attachments extends Uploads {
  stored: Draft<StoredFile[]>;
  /** Also deletes it, as no message names it. */
  remove(file: StoredFile): void;
  /** Why the message cannot be sent yet. */
  blocker?: string;
}

export function useAttachments(draftName: string, user: string | undefined): Attachments {
  const stored = useDraft<StoredFile[]>(draftName, []);
  const { pending, add } = useUploads(user, (file) => stored.set((now) => [...now, file]));
  const deleting = useAction(
    (id: string) =>
      api.delete(path`/v1/files/${id}`).catch((error: unknown) => {
        if (!hasCode(error, 'not_found')) throw error;
      }),
    { refresh: [] },
  );
  const hasFailed = pending.some(({ error }) => error);
  return {
    stored,
    pending,
    add(files) {
      if (stored.value.length + pending.length + files.length <= MOST_FILES) add(files);
      else toast.error(`A message may have ${MOST_FILES} files at most.`);
    },
    remove({ id }) {
      stored.set((now) => now.filter((file) => file.id !== id));
      deleting.mutate(id);
    },
    blocker: hasFailed ? 'Retry or remove what has failed.' : pending.length > 0 ? 'Uploading…' : undefined,
  };
}
