import { CalendarClock } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { LIMITS, type PageOf, type Plugin } from '#contracts';
import { path, useCan, useGet, useReach } from '../../api';
import { useEditing } from '../../definitions/editing';
import { EditorPage } from '../../definitions/editor-page';
import { EditorRoute } from '../../definitions/editor-route';
import { type Library, named, useLibrary } from '../../definitions/library';
import { UseAsTool } from '../../definitions/use-as-tool';
import { Canvas } from '../../graph/canvas';
import { type Link, type Point, useLayout, withAdded } from '../../graph/layout';
import { linkId } from '../../graph/shapes';
import { Workbench } from '../../graph/workbench';
import { ButtonLink, toast } from '../../kit';
import { Details } from './details';
import { InstallDialog } from '../../definitions/install-dialog';
import { type ItemKind, Palette, readDragged } from './palette';
import { RunButton } from './run-button';
import { useTrials } from './trials';
import { FIRST_WAIT } from './wait-text';
import {
  connect,
  disconnect,
  freeId,
  idsOf,
  moveNode,
  removeNode,
  renameNode,
  withPositions,
} from './workflow-edits';
import { linksOfWorkflow, nodesOfWorkflow } from './workflow-graph';

export function WorkflowPage(): ReactNode {
  return (
    <EditorRoute kind="workflow" library={useLibrary()}>
      {(name, library) => <WorkflowEditor name={name} library={library} />}
    </EditorRoute>
  );
}

function WorkflowEditor({ name, library }: { name: string; library: Library }): ReactNode {
  const editing = useEditing('workflow', name, named(library.workflows, name), { nodes: [] });
  const { draft } = editing;
  const workflow = draft.value;
  const trials = useTrials();
  const parts = { editing, library, trials };
  const plugins = useGet<PageOf<Plugin>>(useReach().wholeTenant ? '/v1/catalog' : undefined).data?.data ?? [];
  const nodes = nodesOfWorkflow(parts);
  const links = linksOfWorkflow(workflow);
  const layout = useLayout(nodes, links);
  const [selected, select] = useState<string>();
  const [installing, setInstalling] = useState<{ plugin: Plugin; tool: string; at?: Point }>();
  const linkAt = (id: string | undefined): (typeof links)[number] | undefined =>
    links.find((link) => linkId(link) === id);

  function add(kind: ItemKind, item: string, at?: Point): void {
    if (workflow.nodes.length >= LIMITS.nodesPerWorkflow)
      return toast.error(`A workflow has at most ${LIMITS.nodesPerWorkflow} nodes.`);
    if (kind === 'plugin') {
      const plugin = plugins.find(({ tools }) => named(tools, item));
      return setInstalling(plugin && { plugin, tool: item, at });
    }
    const id = freeId(workflow, item);
    const node = { id, [kind]: kind === 'wait' ? FIRST_WAIT : item };
    draft.set((now) => withPositions({ ...now, nodes: [...now.nodes, node] }, withAdded(layout, id, at)));
    trials.forget(id);
    select(id);
  }

  function join({ from, to }: Link): void {
    const after = connect(workflow, from, to);
    if (typeof after === 'string') return toast.error(after);
    draft.set(after);
    select(to);
  }

  function part({ from, to }: Link): void {
    const after = disconnect(workflow, from, to);
    if (typeof after === 'string') return toast.error(after);
    editing.remove(`${to} no longer waits for ${from}.`, after);
  }

  function remove(id: string): void {
    const link = linkAt(id);
    if (link) part(link);
    else if (idsOf(workflow).includes(id))
      editing.remove(`Removed the node ${id}.`, removeNode(workflow, id));
  }

  function rename(id: string): void {
    draft.set(renameNode(workflow, selected!, id));
    trials.rename(selected!, id);
    select(id);
  }

  const canDefine = useCan('define');
  const isSaved = editing.version !== undefined;
  const actions = (
    <>
      <UseAsTool type="workflow" name={name} isSaved={isSaved} />
      {canDefine && isSaved && (
        <ButtonLink icon={CalendarClock} to={path`/schedules/new?workflow=${name}`}>
          Schedule
        </ButtonLink>
      )}
      {useCan('run') && <RunButton {...parts} onStarted={() => select(undefined)} />}
    </>
  );
  return (
    <EditorPage editing={editing} actions={actions}>
      <Workbench>
        <Palette library={library} plugins={plugins} onAdd={add} />
        <Canvas
          label="Canvas"
          {...{ nodes, links, layout, selected }}
          readOnly={!canDefine}
          hint={
            workflow.nodes.length === 0 ? 'Drag a tool, a plugin or a model in from the list.' : undefined
          }
          onSelect={select}
          onConnect={join}
          onRemove={remove}
          onMove={(id, to) => draft.set((now) => moveNode(now, id, to))}
          onTidy={() => layout.isTidy || editing.remove('Tidied up.', withPositions(workflow, new Map()))}
          onDrop={(dragged, at) => {
            const item = readDragged(dragged);
            if (item) add(item.kind, item.name, at);
          }}
        />
        <Details
          {...parts}
          selected={selected}
          link={linkAt(selected)}
          onSelect={select}
          onRemove={() => remove(selected!)}
          onRename={rename}
          onConnect={join}
          onDisconnect={part}
        />
      </Workbench>
      {installing && (
        <InstallDialog
          plugin={installing.plugin}
          submitLabel="Install and add"
          onClose={() => setInstalling(undefined)}
          onInstalled={(prefix) => {
            add('tool', prefix + installing.tool, installing.at);
            setInstalling(undefined);
          }}
        />
      )}
    </EditorPage>
  );
}
