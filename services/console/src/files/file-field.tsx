import { FileUp, X } from 'lucide-react';
import { type ReactNode, useEffectEvent, useEffect, useState } from 'react';
import { isFileId } from '#contracts';
import { FileButton, IconButton } from '../kit';
import { Field, type Labelled } from '../kit/fields';
import { FileCard } from './file-card';
import styles from './files.module.css';
import { UploadCard } from './upload-card';
import { useUploads } from './use-uploads';

interface FileFieldProps extends Labelled {
  /** Whether it takes a list. */
  multiple?: boolean;
  ids: string[];
  onChange: (ids: string[]) => void;
}

/** For a parameter with `"format": "binary"`. Its files are nobody's, so that work for any user may name them. */
export function FileField({ multiple, ids, onChange, ...labelled }: FileFieldProps): ReactNode {
  // An upload ends long after it began, and must add to the form as it is by then.
  const [arrived, setArrived] = useState<string>();
  const take = useEffectEvent((id: string) => onChange(multiple ? [...ids, id] : [id]));
  useEffect(() => {
    if (arrived) take(arrived);
  }, [arrived]);
  const uploads = useUploads(undefined, ({ id }) => setArrived(id));
  return (
    <Field {...labelled}>
      {(control) => (
        <div className={styles.list}>
          {ids.map((id, index) => {
            const remove = (
              <IconButton
                label={`Remove from ${labelled.label}`}
                icon={X}
                size="small"
                onClick={() => onChange(ids.toSpliced(index, 1))}
              />
            );
            return isFileId(id) ? (
              <FileCard key={id} file={{ id }}>
                {remove}
              </FileCard>
            ) : (
              <p key={index} className="row">
                <span className="mono truncate">{id}</span>
                {remove}
              </p>
            );
          })}
          {uploads.pending.map((upload) => (
            <UploadCard key={upload.id} upload={upload} />
          ))}
          {(multiple || ids.length + uploads.pending.length === 0) && (
            <FileButton {...control} icon={FileUp} multiple={multiple} onChoose={uploads.add}>
              {multiple ? 'Add files' : 'Choose a file'}
            </FileButton>
          )}
        </div>
      )}
    </Field>
  );
}
