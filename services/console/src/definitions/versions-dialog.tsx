import type { ReactNode } from 'react';
import { api, useAction, useCan, usePages } from '../api';
import { AuthorName, Button, Dialog, ErrorNotice, PagedTable, RelativeTime } from '../kit';
import type { Editing } from './editing';
import { bodyOf, resourceOf, type Versioned } from './kinds';

export function VersionsDialog<Body>({
  editing,
  onClose,
}: {
  editing: Editing<Body>;
  onClose: () => void;
}): ReactNode {
  const address = `${resourceOf(editing.kind, editing.name)}/versions`;
  const versions = usePages<Versioned>(address);
  const canDefine = useCan('define');
  const rollback = useAction(
    (version: number) => api.post(`${address}/${version}/restore`, {}, { ifMatch: editing.etag }),
    { refresh: [`/v1/${editing.kind}s`], inlineError: true, done: 'Rolled back', onSuccess: onClose },
  );

  function load(old: Versioned): void {
    editing.remove(
      `Version ${old.version} is in the editor. Save to make it the newest.`,
      bodyOf(old) as Body,
    );
    onClose();
  }

  return (
    <Dialog open title="Versions" onOpenChange={onClose}>
      <ErrorNotice error={rollback.error} />
      <PagedTable
        label="Versions"
        list={versions}
        rowKey={({ version }) => version}
        columns={[
          { header: 'Version', cell: ({ version }) => version },
          {
            header: 'Saved',
            cell: ({ created_at, created_by }) => (
              <>
                <RelativeTime time={created_at} />
                {created_by && (
                  <p className="small">
                    by <AuthorName author={created_by} />
                  </p>
                )}
              </>
            ),
          },
          {
            header: 'Action',
            hideHeader: true,
            align: 'right',
            cell: (old) => (
              <div className="row wrap">
                <Button size="small" disabled={!canDefine} onClick={() => load(old)}>
                  Load version {old.version}
                </Button>
                <Button
                  size="small"
                  title="Saves it again, with the keys that it had. Save or discard your edits first."
                  disabled={!canDefine || editing.draft.isDirty || old.version === editing.version}
                  busy={rollback.isPending && rollback.variables === old.version}
                  onClick={() => rollback.mutate(old.version)}
                >
                  Roll back to {old.version}
                </Button>
              </div>
            ),
          },
        ]}
      />
    </Dialog>
  );
}
