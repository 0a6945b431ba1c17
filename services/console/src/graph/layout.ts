import { Graph, layout } from '@dagrejs/dagre';
import { useMemo } from 'react';
import type { Position } from '#contracts';

export const NODE_SIZE = { width: 216, height: 56 };
const GAP = { across: 48, down: 68 };
const FARTHEST = 1_000_000;

/** The top left corner of a node. */
export type Point = Position;
export type Positions = ReadonlyMap<string, Point>;

export interface Link {
  from: string;
  to: string;
}

export interface Layout {
  positions: Positions;
  /** Nothing has been placed by hand. */
  isTidy: boolean;
}

/** A node without a `position` is where it would be if none had one, so moving one leaves the others alone. */
export function useLayout(
  nodes: readonly { id: string; position?: Point }[],
  links: readonly Link[],
): Layout {
  // As text, so that typing in a node does not lay the graph out again. No id holds a space.
  const ids = nodes.map(({ id }) => id).join(' ');
  const ends = links.map(({ from, to }) => `${from} ${to}`).join('\n');
  const arranged = useMemo(() => arrange(ids.split(' '), ends.split('\n')), [ids, ends]);
  const placed = new Map(nodes.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
  return placed.size === 0
    ? { positions: arranged, isTidy: true }
    : { positions: withRest(placed, arranged), isTidy: false };
}

/** As a definition can hold it. */
export function wholePoint({ x, y }: Point): Point {
  const whole = (value: number): number => Math.max(-FARTHEST, Math.min(FARTHEST, Math.round(value))) + 0;
  return { x: whole(x), y: whole(y) };
}

/** Where every node is once one is added: at `at` or else below all, with the others held in place. */
export function withAdded({ positions, isTidy }: Layout, id: string, at?: Point): Positions {
  // A tidy graph makes room for a node that has no place of its own.
  if (isTidy && !at) return new Map();
  const lowest = [...positions.values()].reduce((one, other) => (other.y > one.y ? other : one));
  return new Map(positions).set(
    id,
    wholePoint(at ?? { ...lowest, y: lowest.y + NODE_SIZE.height + GAP.down }),
  );
}

function arrange(ids: string[], ends: string[]): Positions {
  // By number, because dagre keeps nodes in plain objects, where "constructor" is taken.
  const keys = new Map(ids.map((id, index) => [id, String(index)]));
  const graph = new Graph().setGraph({ nodesep: GAP.across, ranksep: GAP.down });
  for (const key of keys.values()) graph.setNode(key, { ...NODE_SIZE });
  for (const pair of ends) {
    const [from, to] = pair.split(' ').map((id) => keys.get(id));
    if (from && to && from !== to) graph.setEdge(from, to, {});
  }
  layout(graph);
  return new Map([...keys].map(([id, key]) => [id, wholePoint(graph.node(key))]));
}

/** A node whose arranged place is taken moves to the right. */
function withRest(placed: Positions, arranged: Positions): Positions {
  const all = new Map(placed);
  const isTaken = ({ x, y }: Point): boolean =>
    [...all.values()].some(
      (other) => Math.abs(other.x - x) < NODE_SIZE.width && Math.abs(other.y - y) < NODE_SIZE.height,
    );
  for (const [id, { x, y }] of arranged) {
    if (all.has(id)) continue;
    const at = { x, y };
    while (isTaken(at)) at.x += NODE_SIZE.width + GAP.across;
    all.set(id, at);
  }
  return all;
}
