import '@xyflow/react/base.css';
import {
  Background,
  MarkerType,
  type NodeChange,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
  useViewportStore,
} from '@xyflow/react';
import { Maximize, Network, ZoomIn, ZoomOut } from 'lucide-react';
import {
  type DragEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useState,
} from 'react';
import { IconButton } from '../kit';
import type { Box } from './detour';
import styles from './graph.module.css';
import { type Layout, type Link, NODE_SIZE, type Point, wholePoint } from './layout';
import {
  Arrow,
  type ArrowEdge,
  type CardNode,
  type GraphLink,
  type GraphNode,
  linkId,
  NodeCard,
  sizeOf,
} from './shapes';

/** What may be dropped on a canvas carries text of this type. */
export const DRAGGED_TYPE = 'application/x-toolbus-node';

const NODE_TYPES = { card: NodeCard };
const EDGE_TYPES = { arrow: Arrow };
const FIT = { maxZoom: 1, padding: { x: '32px', y: '64px' } } as const;
const LONGEST_LABEL = 24;
const HALF_A_LETTER_PX = 3;

interface CanvasProps {
  label: string;
  nodes: readonly GraphNode[];
  links: readonly GraphLink[];
  layout: Layout;
  /** A node's id, or a `linkId`. */
  selected: string | undefined;
  readOnly: boolean;
  toolbar?: ReactNode;
  hint?: string;
  onSelect: (id: string | undefined) => void;
  onConnect: (link: Link) => void;
  onRemove: (id: string) => void;
  onMove: (id: string, to: Point) => void;
  onTidy: () => void;
  onDrop?: (dragged: string, at: Point) => void;
}

export function Canvas(props: CanvasProps): ReactNode {
  return (
    <ReactFlowProvider>
      <Flow {...props} />
    </ReactFlowProvider>
  );
}

function Flow(props: CanvasProps): ReactNode {
  const { label, layout, selected, readOnly, toolbar, hint, onSelect, onConnect, onRemove, onDrop } = props;
  const flow = useReactFlow();
  const fit = useEffectEvent(() => void flow.fitView(FIT));
  const arranged = layout.isTidy ? layout.positions : undefined;
  useEffect(() => {
    if (arranged) fit();
  }, [arranged]);
  // After a phone is turned, the graph could be out of sight.
  const width = useViewportStore((state) => state.width);
  useEffect(() => fit(), [width]);

  // A drag becomes an edit only when it ends.
  const [dragged, setDragged] = useState<{ id: string; at: Point }>();
  const nodes = props.nodes.map((node) => ({
    id: node.id,
    type: 'card' as const,
    data: { node },
    position: dragged?.id === node.id ? dragged.at : layout.positions.get(node.id)!,
    selected: node.id === selected,
    draggable: !readOnly && !node.isFixed,
    ariaLabel: `${node.title}: ${node.detail}`,
    measured: sizeOf(node),
    ...sizeOf(node),
  }));
  const boxes = nodes.map(({ position, measured }) => ({ ...position, ...measured }));
  const edges = props.links.map((link, index) => edgeOf(link, index, linkId(link) === selected, boxes));

  function change(changed: NodeChange<CardNode>): void {
    if (changed.type === 'select' && changed.selected) onSelect(changed.id);
    if (changed.type !== 'position' || !changed.position) return;
    setDragged(changed.dragging ? { id: changed.id, at: changed.position } : undefined);
    if (!changed.dragging) props.onMove(changed.id, wholePoint(changed.position));
  }

  function drop(event: DragEvent): void {
    const item = event.dataTransfer.getData(DRAGGED_TYPE);
    if (!item) return;
    event.preventDefault();
    const { x, y } = flow.screenToFlowPosition({ x: event.clientX, y: event.clientY });
    onDrop?.(item, { x: x - NODE_SIZE.width / 2, y: y - NODE_SIZE.height / 2 });
  }

  // React Flow's own delete key listens to the whole page, the panel beside the canvas included.
  function press({ key, target, currentTarget }: KeyboardEvent<HTMLElement>): void {
    const id = (target as Element).closest('[data-id]')?.getAttribute('data-id');
    if (!id) return;
    if (key === 'Escape') onSelect(undefined);
    if (readOnly || (key !== 'Delete' && key !== 'Backspace')) return;
    // Without this, removing the focused element would send the focus to the top of the page.
    currentTarget.focus();
    onRemove(id);
  }

  return (
    <section
      className={styles.canvas}
      aria-label={label}
      tabIndex={-1}
      onKeyDown={press}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED_TYPE) && event.preventDefault()}
      onDrop={drop}
    >
      <ReactFlow<CardNode, ArrowEdge>
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        edgeTypes={EDGE_TYPES}
        onNodesChange={(changes) => {
          for (const changed of changes) change(changed);
        }}
        onEdgesChange={(changes) => {
          for (const change of changes) if (change.type === 'select' && change.selected) onSelect(change.id);
        }}
        onPaneClick={() => onSelect(undefined)}
        onConnect={({ source, target }) => onConnect({ from: source, to: target })}
        nodesConnectable={!readOnly}
        zIndexMode="manual"
        connectionRadius={48}
        deleteKeyCode={null}
        selectionKeyCode={null}
        multiSelectionKeyCode={null}
        panActivationKeyCode={null}
        minZoom={0.1}
        fitView
        fitViewOptions={FIT}
      >
        <Background gap={20} />
        {toolbar && (
          <Panel position="top-left" className="row">
            {toolbar}
          </Panel>
        )}
        <Panel position="bottom-left" className={styles.controls}>
          <IconButton label="Zoom in" icon={ZoomIn} size="small" onClick={() => void flow.zoomIn()} />
          <IconButton label="Zoom out" icon={ZoomOut} size="small" onClick={() => void flow.zoomOut()} />
          <IconButton label="Show all" icon={Maximize} size="small" onClick={() => void flow.fitView(FIT)} />
          {!readOnly && <IconButton label="Tidy up" icon={Network} size="small" onClick={props.onTidy} />}
        </Panel>
      </ReactFlow>
      {hint && <p className={styles.hint}>{hint}</p>}
    </section>
  );
}

function edgeOf(link: GraphLink, index: number, selected: boolean, boxes: readonly Box[]): ArrowEdge {
  const { from, to, label = '', description, dashed } = link;
  const color = selected ? 'var(--accent)' : 'var(--text-muted)';
  return {
    id: linkId(link),
    type: 'arrow',
    source: from,
    target: to,
    selected,
    // The index keeps most arrows that pass the same node apart.
    data: { boxes, room: Math.min(label.length, LONGEST_LABEL) * HALF_A_LETTER_PX + (index % 4) * 6 },
    label: label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label,
    ariaLabel: description,
    style: { stroke: color, strokeWidth: selected ? 2 : 1.25, strokeDasharray: dashed ? '5 4' : undefined },
    markerEnd: { type: MarkerType.ArrowClosed, width: 16, height: 16 },
  };
}
