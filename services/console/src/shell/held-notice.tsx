import { useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useIsHeld } from '../api';
import { Button, Notice } from '../kit';
import styles from './held-notice.module.css';

export function HeldNotice(): ReactNode {
  const client = useQueryClient();
  if (!useIsHeld()) return null;
  return (
    <div className={styles.held}>
      <Notice
        tone="warning"
        action={
          <Button size="small" onClick={() => void client.invalidateQueries()}>
            Update now
          </Button>
        }
      >
        This page may be behind: most of the limit on requests is in use. It catches up by itself.
      </Notice>
    </div>
  );
}
