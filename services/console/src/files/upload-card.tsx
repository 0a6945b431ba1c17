import { CircleAlert, LoaderCircle, RotateCw, X } from 'lucide-react';
import type { ReactNode } from 'react';
import { LIMITS } from '#contracts';
import { messageOf } from '../api';
import { formatBytes, IconButton } from '../kit';
import styles from './files.module.css';
import type { Upload } from './use-uploads';

export function UploadCard({
  upload: { file, sentBytes, error, retry, remove },
}: {
  upload: Upload;
}): ReactNode {
  return (
    <div className={styles.card} role="group" aria-label={`Upload of ${file.name}`}>
      <div className={styles.caption}>
        {error ? <CircleAlert className="field-error" /> : <LoaderCircle className="spin muted" />}
        <div className="grow">
          <p className="truncate" title={file.name}>
            {file.name}
          </p>
          {error ? (
            <p className="field-error" role="alert">
              {messageOf(error)}
            </p>
          ) : (
            <p className="row muted small nowrap">
              <progress
                className={styles.progress}
                aria-label={`Sending ${file.name}`}
                value={sentBytes}
                max={file.size || 1}
              />
              {formatBytes(file.size)}
            </p>
          )}
        </div>
        {Boolean(error) && file.size <= LIMITS.fileBytes && (
          <IconButton label={`Retry ${file.name}`} icon={RotateCw} size="small" onClick={retry} />
        )}
        <IconButton label={`Remove ${file.name}`} icon={X} size="small" onClick={remove} />
      </div>
    </div>
  );
}
