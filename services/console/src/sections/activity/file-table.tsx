import { Eye, Files, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { bareMediaType, type StoredFile } from '#contracts';
import { api, path, useAction, useCan, usePages } from '../../api';
import { FileCard, FileDownload } from '../../files/file-card';
import { isPicture, nameOf } from '../../files/media-types';
import {
  Button,
  type Column,
  ConfirmDialog,
  Dialog,
  Empty,
  formatBytes,
  IconButton,
  PagedTable,
  RelativeTime,
} from '../../kit';
import { StorageAllowance } from '../usage/storage-allowance';
import { USER_COLUMN } from '../users/user-link';
import styles from './activity.module.css';
import { shortId } from './calls/summaries';
import { useFilters } from './use-filters';
import { UserFilter } from './user-filter';

export function FilesTab(): ReactNode {
  const { values, isFiltered, set, clear } = useFilters('user', 'conversation_id');
  return (
    <div className="stack">
      <div className={styles.storage}>
        <StorageAllowance user={values.user} />
      </div>
      <div className={styles.filters}>
        <UserFilter value={values.user} onChange={(user) => set('user', user)} />
        {values.conversation_id && (
          <span className="muted">In the conversation {shortId(values.conversation_id)}</span>
        )}
        {isFiltered && (
          <Button variant="ghost" onClick={clear}>
            Clear filters
          </Button>
        )}
      </div>
      <FileTable query={values} />
    </div>
  );
}

export function FileTable({ query }: { query: { user?: string; conversation_id?: string } }): ReactNode {
  const list = usePages<StoredFile>('/v1/files', { query });
  const canDelete = useCan('run');
  const [task, setTask] = useState<{ kind: 'view' | 'delete'; file: StoredFile }>();
  const close = (): void => setTask(undefined);
  const deleting = useAction(({ id }: StoredFile) => api.delete(path`/v1/files/${id}`), {
    refresh: ['/v1/files', '/v1/usage/files'],
    inlineError: true,
    done: 'File deleted',
  });
  const columns: Column<StoredFile>[] = [
    { header: 'Name', cell: (file) => <span className={`strong ${styles.name}`}>{nameOf(file)}</span> },
    {
      header: 'Type',
      cell: ({ media_type }) => <span className={styles.excerpt}>{bareMediaType(media_type)}</span>,
    },
    {
      header: 'Size',
      align: 'right',
      cell: ({ size }) => <span className="nowrap">{formatBytes(size)}</span>,
    },
    ...(query.user ? [] : [USER_COLUMN]),
    { header: 'Stored', align: 'right', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
    {
      header: 'Actions',
      hideHeader: true,
      width: 120,
      cell: (file) => (
        <div className={`row ${styles.fileActions}`}>
          {isPicture(file.media_type) && (
            <IconButton
              label={`View ${nameOf(file)}`}
              icon={Eye}
              size="small"
              onClick={() => setTask({ kind: 'view', file })}
            />
          )}
          <FileDownload file={file} />
          {canDelete && (
            <IconButton
              label={`Delete ${nameOf(file)}`}
              icon={Trash2}
              size="small"
              onClick={() => setTask({ kind: 'delete', file })}
            />
          )}
        </div>
      ),
    },
  ];
  const empty = (
    <Empty icon={Files} title={query.user || query.conversation_id ? 'No file matches' : 'No files yet'}>
      What users attach, and what tools answer that is not text, is stored here.
    </Empty>
  );
  return (
    <>
      <PagedTable label="Files" list={list} columns={columns} rowKey={({ id }) => id} empty={empty} />
      {task?.kind === 'view' && (
        <Dialog open title={nameOf(task.file)} onOpenChange={close}>
          <FileCard file={task.file} />
        </Dialog>
      )}
      {task?.kind === 'delete' && (
        <ConfirmDialog
          open
          onOpenChange={close}
          title={`Delete ${nameOf(task.file)}?`}
          confirmLabel="Delete file"
          danger
          onConfirm={() => deleting.mutateAsync(task.file)}
        >
          Messages and calls that name it stay, but no model or tool can read it any more.
        </ConfirmDialog>
      )}
    </>
  );
}
