import { File, FileX } from 'lucide-react';
import { type ReactNode, type RefCallback, useCallback, useState } from 'react';
import { bareMediaType, type FileSummary, type StoredFile } from '#contracts';
import { hasCode, path, useGet } from '../api';
import { DownloadButton, formatBytes } from '../kit';
import styles from './files.module.css';
import { isPicture, nameOf } from './media-types';
import { Picture } from './picture';

const FRESH_MS = 60_000;

/** As a message or an output names it. An argument has only the id. */
export type NamedFile = FileSummary | { id: string };

/** Anybody's endpoint can write a summary, so the type and name that count are the stored ones. */
export function FileCard({ file: named, children }: { file: NamedFile; children?: ReactNode }): ReactNode {
  const [watch, wasSeen] = useFirstSight();
  const stored = useGet<StoredFile>(wasSeen ? path`/v1/files/${named.id}` : undefined, {
    staleTime: FRESH_MS,
  });
  const isGone = hasCode(stored.error, 'not_found');
  const file = stored.data ?? ('size' in named ? named : undefined);
  const name = file ? nameOf(file) : named.id;
  const facts = file && `${formatBytes(file.size)} · ${bareMediaType(file.media_type)}`;
  return (
    <div ref={watch} className={styles.card} role="group" aria-label={`File ${name}`}>
      {!isGone && stored.data && isPicture(stored.data.media_type) && <Picture file={stored.data} />}
      <div className={styles.caption}>
        {isGone ? <FileX className="muted" /> : <File className="muted" />}
        <div className="grow">
          <p className="truncate" title={name}>
            {name}
          </p>
          <p className="muted small truncate">{isGone ? 'Deleted, or hidden from your key' : facts}</p>
        </div>
        {file && !isGone && <FileDownload file={file} />}
        {children}
      </div>
    </div>
  );
}

export function FileDownload({ file }: { file: FileSummary }): ReactNode {
  const name = nameOf(file);
  return <DownloadButton compact label={name} fileName={name} path={path`/v1/files/${file.id}/content`} />;
}

/** A long conversation reads only the files that are scrolled to. */
function useFirstSight(): [watch: RefCallback<HTMLElement>, wasSeen: boolean] {
  const [wasSeen, setSeen] = useState(false);
  const watch = useCallback((element: HTMLElement) => {
    const observer = new IntersectionObserver((entries) => {
      if (entries.some(({ isIntersecting }) => isIntersecting)) setSeen(true);
    });
    observer.observe(element);
    return () => observer.disconnect();
  }, []);
  return [watch, wasSeen];
}
