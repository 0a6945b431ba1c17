import { Import, RefreshCw, Settings2, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import type { ToolImport } from '#contracts';
import { textOf } from '#json';
import { api, path, useAction, useAll, useCan } from '../../../api';
import { Button, type Column, ConfirmDialog, Empty, formatCount, Loaded, Menu } from '../../../kit';
import { RelativeTime, Table } from '../../../kit';
import styles from '../tools.module.css';
import { ImportEditor } from './import-editor';
import { RefreshDialog } from './refresh-dialog';

const COLUMNS: Column<ToolImport>[] = [
  { header: 'Name', cell: ({ name }) => <span className="strong">{name}</span> },
  { header: 'Type', cell: ({ type }) => (type === 'mcp' ? 'MCP' : 'OpenAPI') },
  {
    header: 'Source',
    cell: ({ settings }) => (
      <span className={`muted ${styles.clamped}`}>{textOf(settings.url ?? 'A file')}</span>
    ),
  },
  { header: 'Tools', align: 'right', cell: ({ tools }) => formatCount(tools.length) },
  {
    header: 'Rules',
    align: 'right',
    cell: ({ settings: { rules } }) => (Array.isArray(rules) ? rules.length : 0),
  },
  { header: 'Refreshed', cell: ({ refreshed_at }) => <RelativeTime time={refreshed_at} /> },
];

type Task = { kind: 'edit'; source?: ToolImport } | { kind: 'refresh' | 'forget'; source: ToolImport };

export function ImportList(): ReactNode {
  const imports = useAll<ToolImport>('/v1/imports');
  const canDefine = useCan('define');
  const [task, setTask] = useState<Task>();
  const close = (): void => setTask(undefined);
  const forgetting = useAction((name: string) => api.delete(path`/v1/imports/${name}`), {
    refresh: ['/v1/imports'],
    inlineError: true,
    done: 'Import forgotten',
  });

  if (task?.kind === 'edit')
    return (
      <ImportEditor
        saved={imports.data?.find(({ name }) => name === task.source?.name) ?? task.source}
        taken={imports.data?.map(({ name }) => name) ?? []}
        readAll={async () => (await imports.refetch({ throwOnError: true })).data ?? []}
        onClose={close}
      />
    );

  const actions: Column<ToolImport> = {
    header: 'Actions',
    hideHeader: true,
    width: 160,
    cell: (source) => (
      <div className="row">
        <Button
          size="small"
          icon={RefreshCw}
          aria-label={`Refresh ${source.name}`}
          onClick={() => setTask({ kind: 'refresh', source })}
        >
          Refresh
        </Button>
        <Menu
          label={`More for ${source.name}`}
          items={[
            { label: 'Change settings', icon: Settings2, onSelect: () => setTask({ kind: 'edit', source }) },
            {
              label: 'Forget',
              icon: Trash2,
              danger: true,
              onSelect: () => setTask({ kind: 'forget', source }),
            },
          ]}
        />
      </div>
    ),
  };

  return (
    <>
      <div className="row between">
        <p className="muted">
          Turn an OpenAPI document's operations, or an MCP server's tools, into your own tools.
        </p>
        {canDefine && (
          <Button icon={Import} disabled={!imports.data} onClick={() => setTask({ kind: 'edit' })}>
            New import
          </Button>
        )}
      </div>
      <Loaded query={imports}>
        {(rows) => (
          <Table
            label="Imports"
            columns={canDefine ? [...COLUMNS, actions] : COLUMNS}
            rows={rows}
            rowKey={({ name }) => name}
            empty={
              <Empty icon={Import} title="No imports yet">
                You see a preview before anything is saved, and can refresh when the source changes.
              </Empty>
            }
          />
        )}
      </Loaded>
      {task?.kind === 'refresh' && (
        <RefreshDialog
          source={task.source}
          onEdit={() => setTask({ kind: 'edit', source: task.source })}
          onClose={close}
        />
      )}
      {task?.kind === 'forget' && (
        <ConfirmDialog
          open
          onOpenChange={close}
          title={`Forget ${task.source.name}?`}
          confirmLabel="Forget import"
          danger
          onConfirm={() => forgetting.mutateAsync(task.source.name)}
        >
          Its tools stay, and can no longer be refreshed.
        </ConfirmDialog>
      )}
    </>
  );
}
