import { clsx } from 'clsx';
import { ArrowUp, Paperclip } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCan } from '../../api';
import { Button, FileButton, Notice } from '../../kit';
import { AttachmentList } from './attachment-list';
import styles from './playground.module.css';
import type { Attachments } from './use-attachments';

interface ComposerProps {
  text: string;
  onChange: (text: string) => void;
  attachments: Attachments;
  onSend: () => void;
  isBusy: boolean;
  /** Why nothing can be sent yet. */
  blocker?: string;
  /** Beside the button that sends. */
  children?: ReactNode;
}

export function Composer({
  text,
  onChange,
  attachments,
  onSend,
  isBusy,
  blocker = attachments.blocker,
  children,
}: ComposerProps): ReactNode {
  if (!useCan('run')) return <Notice>Chatting needs a key with the run scope, which yours lacks.</Notice>;
  const canSend = (text.trim() !== '' || attachments.stored.value.length > 0) && !blocker;
  return (
    <div className={styles.composer}>
      <AttachmentList attachments={attachments} />
      <textarea
        aria-label="Message"
        placeholder="Write a message"
        rows={2}
        autoFocus
        value={text}
        onChange={(event) => onChange(event.target.value)}
        onPaste={(event) => {
          const { files, types } = event.clipboardData;
          // An office program puts a picture of the copied text beside it.
          if (files.length === 0 || (types.includes('text/plain') && types.includes('text/html'))) return;
          event.preventDefault();
          attachments.add(Array.from(files));
        }}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          if (canSend && !isBusy) onSend();
        }}
      />
      <div className="row">
        <FileButton
          className="button-icon"
          variant="ghost"
          size="small"
          icon={Paperclip}
          aria-label="Attach files"
          title="Attach files. You can also paste or drop them."
          multiple
          onChoose={attachments.add}
        />
        <span className={clsx('grow muted small', !blocker && 'truncate')}>
          {blocker ?? 'Enter sends. Shift+Enter starts a new line.'}
        </span>
        {children}
        <Button
          variant="primary"
          size="small"
          icon={ArrowUp}
          disabled={!canSend}
          busy={isBusy}
          onClick={onSend}
        >
          Send
        </Button>
      </div>
    </div>
  );
}
