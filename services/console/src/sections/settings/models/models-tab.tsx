import { Cpu, Pencil, Play, Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { type Model, type Price, REDACTED } from '#contracts';
import { api, path, useAction, useAll, useCan, usePages } from '../../../api';
import { Button, type Column, ConfirmDialog, Empty, Menu, PagedTable, RelativeTime } from '../../../kit';
import { AddModelDialog } from '../add-model-dialog';
import { amountText } from '../amount-text';
import { TabHeader } from '../tab-header';
import { ModelDialog } from './model-dialog';
import { presetOf } from './presets';
import { TryModelDialog } from './try-model-dialog';

export function ModelsTab(): ReactNode {
  const models = usePages<Model>('/v1/models');
  const allModels = useAll<Model>('/v1/models').data ?? [];
  const [canDefine, canRun] = [useCan('define'), useCan('run')];
  const [isAdding, setAdding] = useState(false);
  const [open, setOpen] = useState<{ dialog: 'edit' | 'try' | 'delete'; model: Model }>();
  const close = (): void => setOpen(undefined);
  const remove = useAction((name: string) => api.delete(path`/v1/models/${name}`), {
    done: 'Model deleted',
    inlineError: true,
  });

  const columns: Column<Model>[] = [
    { header: 'Name', cell: ({ name }) => <span className="strong">{name}</span> },
    { header: 'Provider', cell: (model) => presetOf(model).label },
    { header: 'Model ID', cell: ({ model }) => <span className="mono">{model}</span> },
    {
      header: 'API key',
      cell: ({ api_key }) => (
        <span className="muted">{api_key === REDACTED ? 'Stored' : (api_key ?? 'None')}</span>
      ),
    },
    {
      header: 'Price for a million tokens',
      cell: ({ price }) => (price ? priceText(price) : <span className="muted">None</span>),
    },
    { header: 'Fallbacks', cell: (model) => <Fallbacks model={model} allModels={allModels} /> },
    { header: 'Changed', cell: ({ created_at }) => <RelativeTime time={created_at} /> },
    {
      header: 'Actions',
      hideHeader: true,
      width: 120,
      cell: (model) => (
        <div className="row">
          <Button
            size="small"
            icon={Play}
            aria-label={`Try ${model.name}`}
            disabled={!canRun}
            onClick={() => setOpen({ dialog: 'try', model })}
          >
            Try
          </Button>
          <Menu
            label={`Actions for ${model.name}`}
            items={[
              {
                label: 'Edit',
                icon: Pencil,
                disabled: !canDefine,
                onSelect: () => setOpen({ dialog: 'edit', model }),
              },
              {
                label: 'Delete',
                icon: Trash2,
                danger: true,
                disabled: !canDefine,
                onSelect: () => setOpen({ dialog: 'delete', model }),
              },
            ]}
          />
        </div>
      ),
    },
  ];

  return (
    <>
      <TabHeader addLabel="Add model" onAdd={() => setAdding(true)}>
        The language models that your agents can use.
      </TabHeader>
      <PagedTable
        label="Models"
        list={models}
        columns={columns}
        rowKey={({ name }) => name}
        empty={
          <Empty icon={Cpu} title="No models yet">
            Add a hosted model with its key, or one that runs on your own server.
          </Empty>
        }
      />
      <AddModelDialog open={isAdding} onOpenChange={setAdding} />
      {open?.dialog === 'edit' && <ModelDialog saved={open.model} onClose={close} />}
      {open?.dialog === 'try' && <TryModelDialog name={open.model.name} onClose={close} />}
      {open?.dialog === 'delete' && (
        <ConfirmDialog
          open
          danger
          onOpenChange={close}
          title={`Delete ${open.model.name}?`}
          confirmLabel="Delete model"
          onConfirm={() => remove.mutateAsync(open.model.name)}
        >
          Every version of it is erased. A model that is in use, also as a fallback, cannot be deleted.
        </ConfirmDialog>
      )}
    </>
  );
}

function Fallbacks({
  model: { name, fallbacks = [] },
  allModels,
}: {
  model: Model;
  allModels: Model[];
}): ReactNode {
  const users = allModels.filter((other) => other.fallbacks?.includes(name)).map((other) => other.name);
  if (fallbacks.length + users.length === 0) return <span className="muted">None</span>;
  return (
    <>
      <div>{fallbacks.join(', ')}</div>
      {users.length > 0 && <div className="muted">Used by {users.join(', ')}</div>}
    </>
  );
}

function priceText(price: Price): string {
  const input = amountText(price.input_micros_per_million_tokens, 'money');
  return `${input} in, ${amountText(price.output_micros_per_million_tokens, 'money')} out`;
}
