import { FileUp, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { LIMITS } from '#contracts';
import { FileButton, IconButton } from '../../../kit';

const UTF_8 = new TextDecoder('utf-8', { fatal: true });

export interface DocumentFile {
  name: string;
  text: string;
}

interface DocumentFieldProps {
  file?: DocumentFile;
  error?: string;
  onChange: (file: DocumentFile | undefined) => void;
}

export function DocumentField({ file, error, onChange }: DocumentFieldProps): ReactNode {
  const [fault, setFault] = useState<string>();

  function read(picked: File | undefined): void {
    if (!picked) return;
    if (picked.size > LIMITS.requestBytes)
      return setFault(
        `A file may be ${LIMITS.requestBytes / 2 ** 20} MiB at most. Import a larger one by URL.`,
      );
    setFault(undefined);
    picked
      .arrayBuffer()
      .then((bytes) => onChange({ name: picked.name, text: UTF_8.decode(bytes) }))
      .catch((cause: unknown) =>
        setFault(
          cause instanceof TypeError
            ? 'The file is not UTF-8. Save it as UTF-8, and choose it again.'
            : 'The file could not be read.',
        ),
      );
  }

  return (
    <div className="field">
      <div className="row">
        <FileButton
          size="small"
          icon={FileUp}
          accept=".json,.yaml,.yml"
          onChoose={([picked]) => read(picked)}
        >
          Choose a file
        </FileButton>
        <span className="muted small truncate">{file?.name ?? 'JSON or YAML'}</span>
        {file && (
          <IconButton label="Remove the file" size="small" icon={X} onClick={() => onChange(undefined)} />
        )}
      </div>
      {(fault ?? error) && (
        <p className="field-error" role="alert">
          {fault ?? error}
        </p>
      )}
    </div>
  );
}
