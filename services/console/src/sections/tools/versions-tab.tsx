import { History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { etagOf, REDACTED, type Tool } from '#contracts';
import { api, path, useAction, useCan, usePages } from '../../api';
import { Differences } from '../../definitions/differences';
import { rollbackText } from '../../definitions/versions-dialog';
import {
  AuthorName,
  Button,
  Card,
  ConfirmDialog,
  JsonView,
  Loaded,
  RelativeTime,
  Segmented,
  toast,
} from '../../kit';
import { bodyOfVersion, jsonText } from './editor/tool-form';
import { TOOL_PATHS } from './links';
import styles from './tools.module.css';

interface VersionsProps {
  tool: Tool;
  hasEdits: boolean;
  onEdit: (version: Tool) => void;
  onRolledBack: () => void;
}

export function VersionsTab(props: VersionsProps): ReactNode {
  const list = usePages<Tool>(path`/v1/tools/${props.tool.name}/versions`);
  const [number, setNumber] = useState<number>();
  return (
    <Loaded query={{ ...list, data: list.rows }}>
      {(versions) => {
        const chosen = versions.find(({ version }) => version === number) ?? versions[0]!;
        return (
          <div className={styles.history}>
            <div className="stack tight" role="group" aria-label="Versions">
              {versions.map((each) => (
                <button
                  key={each.version}
                  type="button"
                  className={styles.version}
                  aria-pressed={each === chosen}
                  onClick={() => setNumber(each.version)}
                >
                  <span className="strong nowrap">Version {each.version}</span>{' '}
                  <span className="muted small">
                    <RelativeTime time={each.created_at} />
                  </span>
                </button>
              ))}
              {list.hasMore && (
                <Button busy={list.isLoadingMore} onClick={list.loadMore}>
                  Load more
                </Button>
              )}
            </div>
            <Version
              key={chosen.version}
              {...props}
              chosen={chosen}
              previous={versions[versions.indexOf(chosen) + 1]}
              onRolledBack={() => {
                setNumber(undefined);
                props.onRolledBack();
              }}
            />
          </div>
        );
      }}
    </Loaded>
  );
}

function Version(props: VersionsProps & { chosen: Tool; previous?: Tool }): ReactNode {
  const { tool, chosen, previous, hasEdits, onEdit, onRolledBack } = props;
  const isCurrent = chosen.version >= tool.version;
  const views = [
    ...(previous ? [{ value: 'previous', label: `Changes from version ${previous.version}` }] : []),
    ...(isCurrent ? [] : [{ value: 'current', label: 'What a rollback changes' }]),
    { value: 'whole', label: 'Whole definition' },
  ];
  const [view, setView] = useState(views[0]!.value);
  const [isConfirming, setConfirming] = useState(false);
  const body = bodyOfVersion(chosen);
  const address = path`/v1/tools/${tool.name}/versions/${chosen.version}/restore`;
  // A refresh can bring the new version before the reply does, so the one that it replaces is passed along.
  const rollback = useAction((over: Tool) => api.post<Tool>(address, {}, { ifMatch: etagOf(over) }), {
    refresh: TOOL_PATHS,
    inlineError: true,
    onSuccess({ version }, over) {
      toast(rollbackText(chosen.version, version !== over.version));
      onRolledBack();
    },
  });
  const base = view === 'previous' ? previous : view === 'current' ? tool : undefined;

  const actions = useCan('define') && !isCurrent && (
    <>
      <Button disabled={hasEdits} onClick={() => onEdit(chosen)}>
        Edit from here
      </Button>
      <Button icon={History} onClick={() => setConfirming(true)}>
        Roll back
      </Button>
    </>
  );
  return (
    <Card
      title={`Version ${chosen.version}${isCurrent ? ' (current)' : ''}`}
      description={
        chosen.created_by && (
          <>
            Saved by <AuthorName author={chosen.created_by} />
          </>
        )
      }
      actions={actions}
    >
      <Segmented label="View" options={views} value={view} onChange={setView} />
      {base ? (
        <Differences before={bodyOfVersion(base)} after={body} />
      ) : (
        <JsonView label="Definition" value={body} maxHeight={460} />
      )}
      <ConfirmDialog
        open={isConfirming}
        onOpenChange={setConfirming}
        title={`Roll back to version ${chosen.version}?`}
        confirmLabel="Roll back"
        onConfirm={() => rollback.mutateAsync(tool)}
      >
        It is saved as a new version, so the history stays. Agents that pin a version keep theirs.
        {jsonText(body.target).includes(REDACTED) && ' Its stored keys come back with it.'}
        {hasEdits && ' Your unsaved edits are discarded.'}
      </ConfirmDialog>
    </Card>
  );
}
