import {
  BaseEdge,
  type Edge,
  type EdgeProps,
  getBezierPath,
  Handle,
  type Node,
  type NodeProps,
  Position,
} from '@xyflow/react';
import { clsx } from 'clsx';
import type { LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Tone } from '../kit';
import { type Box, detourOf, pathThrough } from './detour';
import styles from './graph.module.css';
import { type Link, NODE_SIZE, type Point } from './layout';

export interface GraphNode {
  id: string;
  title: string;
  detail: string;
  icon: LucideIcon;
  /** Where it was put by hand. */
  position?: Point;
  /** It cannot be moved, as the definition has no place to keep where it is. */
  isFixed?: boolean;
  badge?: ReactNode;
  /** Makes the node taller. */
  footer?: ReactNode;
  /** Colours its border. */
  tone?: Tone;
  noWayIn?: boolean;
  noWayOut?: boolean;
}

export interface GraphLink extends Link {
  /** For a screen reader. */
  description: string;
  label?: string;
  dashed?: boolean;
}

export type CardNode = Node<{ node: GraphNode }, 'card'>;

export type ArrowEdge = Edge<{ boxes: readonly Box[]; room: number }, 'arrow'>;

const FOOTER_HEIGHT = 26;

export function sizeOf({ footer }: GraphNode): typeof NODE_SIZE {
  return { ...NODE_SIZE, height: NODE_SIZE.height + (footer ? FOOTER_HEIGHT : 0) };
}

export function linkId({ from, to }: Link): string {
  return `${from}>${to}`;
}

export function NodeCard({ data: { node }, selected, isConnectable }: NodeProps<CardNode>): ReactNode {
  return (
    <div
      className={clsx(
        styles.node,
        selected && styles.selected,
        node.tone && [styles.toned, `tone-${node.tone}`],
      )}
    >
      {!node.noWayIn && <Handle type="target" position={Position.Top} isConnectable={isConnectable} />}
      <span className={styles.icon}>
        <node.icon />
      </span>
      <div className="grow">
        <p className="strong truncate">{node.title}</p>
        <p className="muted small truncate">{node.detail}</p>
      </div>
      {node.footer && <div className={styles.footer}>{node.footer}</div>}
      {node.badge && <span className={styles.badge}>{node.badge}</span>}
      {!node.noWayOut && <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} />}
    </div>
  );
}

export function Arrow(props: EdgeProps<ArrowEdge>): ReactNode {
  const { label, style, markerEnd, sourceX, sourceY, targetX, targetY, data } = props;
  const way = detourOf({ x: sourceX, y: sourceY }, { x: targetX, y: targetY }, data!.boxes, data!.room);
  const [path, labelX, labelY] = way
    ? [pathThrough(way), way[2]!.x, (way[2]!.y + way[3]!.y) / 2]
    : getBezierPath(props);
  return <BaseEdge {...{ path, labelX, labelY, label, style, markerEnd }} labelBgPadding={[5, 2]} />;
}
