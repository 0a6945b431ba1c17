import { useQueryClient } from '@tanstack/react-query';
import { X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useIsHeld } from '../api';
import { Button, IconButton, Notice } from '../kit';
import styles from './held-notice.module.css';

export function HeldNotice(): ReactNode {
  return useIsHeld() && <DismissibleNotice />;
}

function DismissibleNotice(): ReactNode {
  const client = useQueryClient();
  const [isDismissed, setDismissed] = useState(false);
  if (isDismissed) return null;
  const actions = (
    <div className="row">
      <Button size="small" onClick={() => void client.invalidateQueries()}>
        Update now
      </Button>
      <IconButton label="Dismiss" icon={X} size="small" onClick={() => setDismissed(true)} />
    </div>
  );
  return (
    <div className={styles.held}>
      <Notice tone="warning" action={actions}>
        This page may be behind: most of the limit on requests is in use. It catches up by itself.
      </Notice>
    </div>
  );
}
