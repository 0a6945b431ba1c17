import { type ReactNode, useState } from 'react';
import { api, useAction, useCan, usePages } from '../api';
import { AuthorName, Badge, Button, Dialog, ErrorNotice, PagedTable, RelativeTime, toast } from '../kit';
import { changedFields, Differences, labelOf } from './differences';
import type { Editing } from './editing';
import { bodyOf, resourceOf, type Versioned } from './kinds';

export interface Publishing {
  /** Undefined while there are only drafts. */
  serving: number | undefined;
  /** Asks whether this version is to serve. */
  begin(version: number): void;
}

export function rollbackText(version: number, wasSaved: boolean): string {
  return wasSaved
    ? `Rolled back to version ${version}`
    : `Nothing was saved, as version ${version} equals the current one`;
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
  const [compared, setCompared] = useState<Record<'before' | 'after', Versioned>>();
  const canDefine = useCan('define');
  // A refresh can bring the new version before the reply does, so the one that it replaces is passed along.
  const rollback = useAction(
    ({ version }: { version: number; over: number | undefined }) =>
      api.post<Versioned>(`${address}/${version}/restore`, {}, { ifMatch: editing.etag }),
    {
      refresh: [`/v1/${editing.kind}s`],
      inlineError: true,
      onSuccess(stored, { version, over }) {
        toast(rollbackText(version, stored.version !== over));
        onClose();
      },
    },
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
          busy={rollback.isPending && rollback.variables.version === version}
          onClick={() => rollback.mutate({ version, over: editing.version })}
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

  function changesOf(after: Versioned): ReactNode {
    const before = versions.rows?.find(({ version }) => version < after.version);
    if (!before) return !versions.hasMore && <span className="muted">Created</span>;
    return (
      <div className="row wrap">
        {changedFields(bodyOf(before), bodyOf(after)).map(labelOf).join(', ')}
        <Button
          size="small"
          variant="ghost"
          aria-label={`Show the changes of version ${after.version}`}
          onClick={() => setCompared({ before, after })}
        >
          Show
        </Button>
      </div>
    );
  }

  if (compared) {
    const { before, after } = compared;
    return (
      <Dialog
        open
        size="wide"
        title={`Changes from version ${before.version} to ${after.version}`}
        footer={
          <Button autoFocus onClick={() => setCompared(undefined)}>
            Back to the versions
          </Button>
        }
        onOpenChange={onClose}
      >
        <Differences before={bodyOf(before)} after={bodyOf(after)} />
      </Dialog>
    );
  }
  return (
    <Dialog open size="wide" title="Versions" onOpenChange={onClose}>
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
          { header: 'Changed', cell: changesOf },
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
