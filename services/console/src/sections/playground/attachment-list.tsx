import { X } from 'lucide-react';
import type { ReactNode } from 'react';
import { bareMediaType, matchesWildcard } from '#contracts';
import { FileCard } from '../../files/file-card';
import { nameOf } from '../../files/media-types';
import { UploadCard } from '../../files/upload-card';
import { ButtonLink, IconButton, Notice } from '../../kit';
import styles from './playground.module.css';
import { type Answerer, useAnsweringModel } from './use-answering-model';
import type { Attachments } from './use-attachments';

export function AttachmentList({ attachments }: { attachments: Attachments }): ReactNode {
  const { stored, pending } = attachments;
  if (stored.value.length + pending.length === 0) return null;
  return (
    <div className={styles.attachments} role="group" aria-label="Attachments">
      {stored.value.map((file) => (
        <FileCard key={file.id} file={file}>
          <IconButton
            label={`Remove ${nameOf(file)}`}
            icon={X}
            size="small"
            onClick={() => attachments.remove(file)}
          />
        </FileCard>
      ))}
      {pending.map((upload) => (
        <UploadCard key={upload.id} upload={upload} />
      ))}
    </div>
  );
}

export function UnacceptedNotice({
  attachments,
  ...answerer
}: Answerer & { attachments: Attachments }): ReactNode {
  const model = useAnsweringModel(answerer);
  const types = [...new Set(attachments.stored.value.map(({ media_type }) => bareMediaType(media_type)))];
  const others = types.filter(
    (type) => !model?.accepts?.some((pattern) => matchesWildcard(pattern.toLowerCase(), type)),
  );
  if (!model || others.length === 0) return null;
  const action = (
    <ButtonLink to="/settings/models" size="small">
      Edit the model
    </ButtonLink>
  );
  return (
    <Notice tone="warning" action={action}>
      The model <strong>{model.name}</strong> does not accept {others.join(' or ')}. It is told only the id,
      type and size, so it can still give the file to a tool.
    </Notice>
  );
}
