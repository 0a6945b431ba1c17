import { useQueryClient } from '@tanstack/react-query';
import { Activity, Copy, MessagesSquare, RefreshCw, Trash2, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate, useParams } from 'react-router';
import { etagOf, REDACTED, type Tool } from '#contracts';
import { api, hasCode, path, useAction, useCan, useGet, useReach } from '../../api';
import { ConflictDialog } from '../../definitions/conflict-dialog';
import { Badge, Button, ButtonLink, ConfirmDialog, copyText, DraftNotice, ErrorNotice } from '../../kit';
import { Dialog, DiscardDialog, Loaded, Menu, type MenuItem, Notice, Page, Tabs, toast } from '../../kit';
import { useHeld } from '../../kit';
import { ParameterNotices } from './editor/parameter-notices';
import { Steps } from './editor/steps';
import { bodyOfVersion, formOf, jsonText } from './editor/tool-form';
import { ToolSettings } from './editor/tool-settings';
import { type Editor, type Step, useEditor } from './editor/use-editor';
import { ModeBadge } from './labels';
import { playgroundLink, TOOL_PATHS } from './links';
import { EMPTY_TEST, TestTab } from './test-tab';
import { VersionsTab } from './versions-tab';

const PARENT = { to: '/tools', label: 'Tools' };

export function ToolPage(): ReactNode {
  const { name = '' } = useParams();
  const tool = useGet<Tool>(path`/v1/tools/${name}`);
  if (tool.data)
    return <SavedTool key={name} tool={tool.data} isDeleted={hasCode(tool.error, 'not_found')} />;
  return (
    <Page title={name} parent={PARENT}>
      <Loaded query={tool}>{() => null}</Loaded>
    </Page>
  );
}

function SavedTool({ tool, isDeleted }: { tool: Tool; isDeleted: boolean }): ReactNode {
  const navigate = useNavigate();
  const { tab } = useParams();
  const canRun = useCan('run');
  const { wholeTenant } = useReach();
  const [step, setStep] = useState<Step>('parameters');
  // Held here, so that it outlasts a visit to another tab.
  const [testForm, setTestForm] = useState(EMPTY_TEST);
  const [isDeleting, setDeleting] = useState(false);
  const showTab = (next: string): void => void navigate(path`/tools/${tool.name}/${next}`, { replace: true });
  const editor = useEditor({ saved: tool, onFault: show });
  const { draft } = editor;

  function show(place: Step | 'settings'): void {
    if (place !== 'settings') setStep(place);
    showTab(place === 'settings' ? 'settings' : 'definition');
  }

  function edit(version: Tool): void {
    draft.set(formOf(tool.name, bodyOfVersion(version)));
    show('calling');
    if (jsonText(version.target).includes(REDACTED))
      toast('Stored keys stay as they are now. To get the old ones back, roll back.');
  }

  const tabs = [
    {
      value: 'definition',
      label: 'Definition',
      content: <Steps editor={editor} step={step} onStep={show} />,
    },
    { value: 'settings', label: 'Settings', content: <ToolSettings editor={editor} /> },
    {
      value: 'test',
      label: 'Test',
      content: <TestTab tool={tool} editor={editor} form={testForm} onChange={setTestForm} />,
    },
    {
      value: 'versions',
      label: 'Versions',
      content: (
        <VersionsTab tool={tool} hasEdits={draft.isDirty} onEdit={edit} onRolledBack={draft.discard} />
      ),
    },
  ];
  const badges = (
    <>
      <ModeBadge tool={tool} />
      <Badge>Version {tool.version}</Badge>
      {draft.isDirty && <Badge tone="warning">Unsaved edits</Badge>}
    </>
  );
  const actions = (
    <>
      <ToolMenu {...{ tool, editor, isDeleting, setDeleting }} />
      {canRun && wholeTenant && (
        <ButtonLink to={playgroundLink(tool.name)} icon={MessagesSquare}>
          Try with a model
        </ButtonLink>
      )}
      {!editor.isReadOnly && (
        <Button
          variant={draft.isDirty ? 'primary' : 'secondary'}
          busy={editor.isSaving}
          onClick={editor.save}
        >
          Save
        </Button>
      )}
    </>
  );
  return (
    <Page title={tool.name} parent={PARENT} badge={badges} actions={actions}>
      {isDeleted && !isDeleting && (
        <Notice tone="warning">This tool has been deleted since you opened it.</Notice>
      )}
      <DraftNotice draft={draft} />
      <ErrorNotice error={editor.saveError} />
      <ParameterNotices editor={editor} />
      {editor.conflict && <ConflictDialog name={tool.name} conflict={editor.conflict} />}
      <Tabs
        label="Parts of the tool"
        tabs={tabs}
        value={tabs.find(({ value }) => value === tab)?.value ?? 'definition'}
        onChange={showTab}
      />
    </Page>
  );
}

interface MenuProps {
  tool: Tool;
  editor: Editor;
  /** The page needs it too, as a refresh can find the tool gone before its deletion is answered. */
  isDeleting: boolean;
  setDeleting: (isDeleting: boolean) => void;
}

function ToolMenu({ tool, editor: { draft, isReadOnly }, isDeleting, setDeleting }: MenuProps): ReactNode {
  const navigate = useNavigate();
  const client = useQueryClient();
  const [isDiscarding, setDiscarding] = useState(false);
  const address = path`/v1/tools/${tool.name}`;
  const etagToDelete = useHeld(etagOf(tool), isDeleting);
  const reading = useAction(() => api.post<Tool>(`${address}/refresh-parameters`), {
    refresh: TOOL_PATHS,
    done: 'Parameters read from Dify',
  });

  const notes = reading.data?.notes ?? [];

  async function remove(): Promise<void> {
    await api.delete(address, { ifMatch: etagToDelete });
    draft.discard();
    await navigate('/tools');
    // This page may still be mounted, and must not ask for the tool again.
    client.removeQueries({ queryKey: [address] });
    void client.invalidateQueries({ predicate: ({ queryKey: [read] }) => TOOL_PATHS.includes(String(read)) });
    toast('Tool deleted');
  }

  const items: (MenuItem | false)[] = [
    { label: 'Copy as JSON', icon: Copy, onSelect: () => void copyText(jsonText(bodyOfVersion(tool))) },
    useCan('read') && {
      label: 'See its calls',
      icon: Activity,
      onSelect: () => void navigate(path`/activity?tool=${tool.name}`),
    },
    tool.target?.type === 'dify' && {
      label: 'Read parameters from Dify',
      icon: RefreshCw,
      disabled: isReadOnly || draft.isDirty,
      onSelect: () => reading.mutate(),
    },
    draft.isDirty && { label: 'Discard edits', icon: Undo2, onSelect: () => setDiscarding(true) },
    !isReadOnly && { label: 'Delete', icon: Trash2, danger: true, onSelect: () => setDeleting(true) },
  ];
  return (
    <>
      <Menu label="More actions" items={items.filter((item) => item !== false)} />
      <Dialog open={notes.length > 0} onOpenChange={reading.reset} title="The tool differs from Dify's form">
        {notes.map((note) => (
          <p key={note}>{note}</p>
        ))}
      </Dialog>
      <DiscardDialog draft={draft} open={isDiscarding} onClose={() => setDiscarding(false)} />
      <ConfirmDialog
        open={isDeleting}
        onOpenChange={setDeleting}
        title={`Delete ${tool.name}?`}
        confirmLabel="Delete tool"
        danger
        onConfirm={remove}
      >
        All its versions go with it. Its past calls stay.
      </ConfirmDialog>
    </>
  );
}
