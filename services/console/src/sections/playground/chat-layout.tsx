import { clsx } from 'clsx';
import { type DragEvent, type ReactNode, type Ref, useState } from 'react';
import styles from './playground.module.css';

interface LayoutProps {
  children: ReactNode;
  foot: ReactNode;
  panel: ReactNode;
  scroller?: Ref<HTMLDivElement>;
  /** Left out where nothing can be sent. */
  onDrop?: (files: File[]) => void;
}

export function ChatLayout({ children, foot, panel, scroller, onDrop }: LayoutProps): ReactNode {
  const [isDragging, setDragging] = useState(false);

  // Left alone, a browser opens a dropped file in place of the page.
  function takeFiles(event: DragEvent): void {
    if (!event.dataTransfer.types.includes('Files')) return;
    event.preventDefault();
    setDragging(event.type === 'dragover' && onDrop !== undefined);
    if (event.type === 'drop') onDrop?.(Array.from(event.dataTransfer.files));
  }

  return (
    <div className={styles.layout} onDragOver={takeFiles} onDragLeave={takeFiles} onDrop={takeFiles}>
      <div className={styles.chat}>
        <div ref={scroller} className={styles.scroller} role="region" aria-label="Chat" tabIndex={0}>
          <div className={styles.column}>{children}</div>
        </div>
        <div className={clsx(styles.column, styles.foot)}>{foot}</div>
        {isDragging && <p className={styles.dropZone}>Drop files to attach them</p>}
      </div>
      <div className={styles.panel}>{panel}</div>
    </div>
  );
}

export function PanelSection({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      {children}
    </section>
  );
}
