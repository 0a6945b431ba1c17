import { useRef, useState } from 'react';
import { v4 as randomUUID } from 'uuid';
import type { StoredFile } from '#contracts';
import { uploadFile } from '../api/upload';

/** A file that is on its way, or has failed. */
export interface Upload {
  id: string;
  file: File;
  sentBytes: number;
  error?: unknown;
  retry(): void;
  remove(): void;
}

export interface Uploads {
  pending: Upload[];
  add(files: readonly File[]): void;
}

/** Sends files one after another, so that they are stored in the order in which they were chosen. */
export function useUploads(user: string | undefined, onStored: (file: StoredFile) => void): Uploads {
  const [pending, setPending] = useState<Upload[]>([]);
  const queue = useRef(Promise.resolve());

  function begin(file: File): void {
    const id = randomUUID();
    const removal = new AbortController();
    const change = (fields: Partial<Upload>): void =>
      setPending((now) => now.map((upload) => (upload.id === id ? { ...upload, ...fields } : upload)));
    const drop = (): void => setPending((now) => now.filter((upload) => upload.id !== id));

    async function send(): Promise<void> {
      const onProgress = (sentBytes: number): void => change({ sentBytes });
      onStored(await uploadFile(file, { user, idempotencyKey: id, signal: removal.signal, onProgress }));
      drop();
    }

    function enqueue(): void {
      change({ sentBytes: 0, error: undefined });
      queue.current = queue.current.then(send).catch((error: unknown) => change({ error }));
    }

    function remove(): void {
      removal.abort();
      drop();
    }

    setPending((now) => [...now, { id, file, sentBytes: 0, retry: enqueue, remove }]);
    enqueue();
  }

  return { pending, add: (files) => files.forEach(begin) };
}
