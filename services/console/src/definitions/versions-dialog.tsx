import type { ReactNode } from 'react';
import { api, useAction, useCan, usePages } from '../api';
import { AuthorName, Badge, Button, Dialog, ErrorNotice, PagedTable, RelativeTime } from '../kit';
import type { Editing } from './editing';
import { bodyOf, resourceOf, type Versioned } from './kinds';

export interface Publishing {
  /** Undefined while there are only drafts. */
  serving: number | undefined;
  /** Asks whether this version is to serve. */
  begin(version: number): void;
}

export function VersionsDialog<Body>({
  editing,
  publishing,
  onClose,
}: {
  editing: Editing<Body>;
  publishing?: Publishing;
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
      `Version ${old.version} is in the editor. Save to ${publishing ? 'keep it' : 'make it the newest'}.`,
      bodyOf(old) as Body,
    );
    onClose();
  }

  function restoreButton({ version, draft }: Versioned): ReactNode {
    if (!publishing) {
      return (
        <Button
          size="small"
          title="Saves it again, with the keys that it had. Save or discard your edits first."
          disabled={!canDefine || editing.draft.isDirty || version === editing.version}
          busy={rollback.isPending && rollback.variables === version}
          onClick={() => rollback.mutate(version)}
        >
          Roll back to {version}
        </Button>
      );
    }
    const { serving = 0 } = publishing;
    return (
      <Button
        size="small"
        disabled={!canDefine || version === serving}
        onClick={() => {
          onClose();
          publishing.begin(version);
        }}
      >
        {draft || version > serving ? 'Publish' : 'Roll back to'} {version}
      </Button>
    );
  }

  return (
    <Dialog open size={publishing && 'wide'} title="Versions" onOpenChange={onClose}>
      <ErrorNotice error={rollback.error} />
      <PagedTable
        label="Versions"
        list={versions}
        rowKey={({ version }) => version}
        columns={[
          {
            header: 'Version',
            cell: ({ version, draft }) => (
              <span className="row wrap">
                {version}
                {draft && <Badge tone="accent">Draft</Badge>}
                {version === publishing?.serving && <Badge tone="success">Serving</Badge>}
              </span>
            ),
          },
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
                {restoreButton(old)}
              </div>
            ),
          },
        ]}
      />
    </Dialog>
  );
}
