import { type ReactNode, useMemo, useState } from 'react';
import { filesIn } from '#contracts';
import { isJsonObject, type Json } from '#json';
import { Button, formatCount, Notice } from '../kit';
import { FileCard, type NamedFile } from './file-card';
import styles from './files.module.css';

const FILES_AT_ONCE = 12;

export function FileList({ files }: { files: readonly NamedFile[] }): ReactNode {
  const [shown, setShown] = useState(FILES_AT_ONCE);
  const distinct = [...new Map(files.map((file) => [file.id, file])).values()];
  if (distinct.length === 0) return null;
  return (
    <div className={styles.list}>
      {distinct.slice(0, shown).map((file) => (
        <FileCard key={file.id} file={file} />
      ))}
      {distinct.length > shown && (
        <Button size="small" onClick={() => setShown(shown + FILES_AT_ONCE)}>
          Show more of {formatCount(distinct.length)} files
        </Button>
      )}
    </div>
  );
}

/** The files that a call, a node or a run gave. */
export function OutputFiles({ output }: { output: Json }): ReactNode {
  const files = useMemo(() => filesIn(output), [output]);
  const lost = isJsonObject(output) ? output.file_not_stored : undefined;
  return (
    <>
      <FileList files={files} />
      {isJsonObject(lost) && typeof lost.message === 'string' && (
        <Notice tone="warning">The reply was a file, which was not stored. {lost.message}</Notice>
      )}
    </>
  );
}
