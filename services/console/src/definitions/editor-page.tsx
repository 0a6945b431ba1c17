import { Braces, History, Trash2, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { useQueryClient } from '@tanstack/react-query';
import { api, useCan } from '../api';
import {
  Badge,
  Button,
  ConfirmDialog,
  Dialog,
  DiscardDialog,
  DraftNotice,
  JsonView,
  Menu,
  Notice,
  Page,
  sentenceOf,
  toast,
  useHeld,
} from '../kit';
import { ConflictDialog } from './conflict-dialog';
import styles from './definitions.module.css';
import type { Editing } from './editing';
import { resourceOf, sectionOf } from './kinds';
import { NameFaults } from './name-field';
import { refusalText } from './refusal';
import { type Publishing, VersionsDialog } from './versions-dialog';

interface EditorPageProps<Body> {
  editing: Editing<Body>;
  actions?: ReactNode;
  /** In place of the one Save button. */
  saveButtons?: ReactNode;
  notices?: ReactNode;
  /** For a kind whose newest version need not be the one in use. */
  publishing?: Publishing;
  /** What else is lost with it. */
  deletionWarning?: string;
  children: ReactNode;
}

/** What the editors of agents, workflows and connectors share: saving, versions, undoing and deleting. */
export function EditorPage<Body extends object>({
  editing,
  actions,
  saveButtons,
  notices,
  publishing,
  deletionWarning,
  children,
}: EditorPageProps<Body>): ReactNode {
  const { kind, name, version, draft, hasChanges, removal } = editing;
  const [dialog, setDialog] = useState<'json' | 'versions' | 'discard' | 'delete'>();
  const close = (): void => setDialog(undefined);
  const canDefine = useCan('define');
  const navigate = useNavigate();
  const queries = useQueryClient();
  const etagToDelete = useHeld(editing.etag, dialog === 'delete');

  async function destroy(): Promise<void> {
    await api.delete(resourceOf(kind, name), { ifMatch: etagToDelete });
    draft.discard();
    // Leaves first, or the page would say that nothing has this name.
    await navigate(`/${kind}s`);
    toast(`${sentenceOf(kind)} deleted`);
    await queries.invalidateQueries({ queryKey: [`/v1/${kind}s`] });
  }

  const allActions = (
    <>
      <Menu
        label="More actions"
        items={[
          { label: 'View as JSON', icon: Braces, onSelect: () => setDialog('json') },
          { label: 'Versions', icon: History, disabled: !version, onSelect: () => setDialog('versions') },
          {
            label: 'Discard edits',
            icon: Undo2,
            disabled: !draft.isDirty,
            onSelect: () => setDialog('discard'),
          },
          'separator',
          {
            label: 'Delete',
            icon: Trash2,
            danger: true,
            disabled: !version || !canDefine,
            onSelect: () => setDialog('delete'),
          },
        ]}
      />
      {actions}
      {canDefine &&
        (saveButtons ?? (
          <Button
            variant={hasChanges ? 'primary' : 'secondary'}
            busy={editing.isSaving}
            // The notice below shows a failure.
            onClick={() => void editing.save().catch(() => undefined)}
          >
            Save
          </Button>
        ))}
    </>
  );
  const badges = (
    <>
      {version &&
        (editing.isDraftVersion ? (
          <Badge tone="accent">Draft {version}</Badge>
        ) : (
          <Badge>Version {version}</Badge>
        ))}
      {hasChanges && <Badge tone="warning">Unsaved edits</Badge>}
    </>
  );
  const undo = (
    <Button size="small" onClick={removal?.undo}>
      Undo
    </Button>
  );
  return (
    <Page layout="fill" title={name} parent={sectionOf(kind)} badge={badges} actions={allActions}>
      <div className={styles.notices}>
        {!canDefine && <Notice>Your key lacks the define scope, so you can look but not edit.</Notice>}
        {editing.isDeleted && dialog !== 'delete' && (
          <Notice tone="warning">This {kind} has been deleted since you opened it.</Notice>
        )}
        {notices}
        <DraftNotice draft={draft} />
        {editing.error && <Notice tone="danger">{refusalText(editing.error, draft.value)}</Notice>}
        {removal && <Notice action={undo}>{removal.what}</Notice>}
      </div>
      <NameFaults value={editing.nameFaults}>{children}</NameFaults>
      <Dialog open={dialog === 'json'} size="wide" title={name} onOpenChange={close}>
        <JsonView label="Definition" value={draft.value} maxHeight={480} />
      </Dialog>
      {dialog === 'versions' && <VersionsDialog editing={editing} publishing={publishing} onClose={close} />}
      {editing.conflict && <ConflictDialog name={name} conflict={editing.conflict} />}
      <DiscardDialog draft={draft} open={dialog === 'discard'} onClose={close} />
      <ConfirmDialog
        open={dialog === 'delete'}
        title={`Delete ${name}?`}
        confirmLabel={`Delete ${kind}`}
        danger
        onOpenChange={close}
        onConfirm={destroy}
      >
        Nothing can use this {kind} afterwards. {deletionWarning}
      </ConfirmDialog>
    </Page>
  );
}
