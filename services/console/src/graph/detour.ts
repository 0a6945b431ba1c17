import type { Point } from './layout';

export interface Box extends Point {
  width: number;
  height: number;
}

/** How far an arrow stays from the nodes that it passes. */
const CLEARANCE = 20;
const SAMPLE_PX = 12;

/**
 * The corners of a way round the nodes, from the bottom of one to the top of another. Nothing where the usual curve is
 * clear. `room` widens the way for a label, or to keep it apart from another arrow.
 */
export function detourOf(start: Point, end: Point, boxes: readonly Box[], room = 0): Point[] | undefined {
  const leadsDown = end.y > start.y;
  if (leadsDown && !curveHits(start, end, boxes)) return undefined;
  const [below, above] = [start.y + CLEARANCE, end.y - CLEARANCE];
  const wayAlong = (x: number): Point[] => [
    start,
    { x: start.x, y: below },
    { x, y: below },
    { x, y: above },
    { x: end.x, y: above },
    end,
  ];
  const between = boxes.filter((box) => overlaps({ x: box.x, y: below }, { x: box.x + 1, y: above }, box));
  const lanes = between.flatMap(({ x, width }) => [x + width + CLEARANCE + room, x - CLEARANCE - room]);
  const lengthOf = (x: number): number => Math.abs(x - start.x) + Math.abs(x - end.x);
  const ways = lanes.sort((one, other) => lengthOf(one) - lengthOf(other)).map(wayAlong);
  // Among nodes that were placed very close together there may be no clear way.
  return ways.find((way) => isClear(way, boxes)) ?? ways.find((way) => isClear(way.slice(2, 4), boxes));
}

/** Follows React Flow's curve, whose control points are level with its middle. */
function curveHits(start: Point, end: Point, boxes: readonly Box[]): boolean {
  const near = boxes.filter((box) => overlaps(start, end, box));
  const steps = Math.min(400, Math.ceil(Math.hypot(end.x - start.x, end.y - start.y) / SAMPLE_PX));
  for (let step = 1; near.length > 0 && step < steps; step++) {
    const t = step / steps;
    const at = {
      x: start.x + (end.x - start.x) * t * t * (3 - 2 * t),
      y: start.y + (end.y - start.y) * (1.5 * t * (1 - t) + t ** 3),
    };
    if (near.some((box) => overlaps(at, at, box))) return true;
  }
  return false;
}

function isClear(way: Point[], boxes: readonly Box[]): boolean {
  return way.slice(1).every((to, index) => !boxes.some((box) => overlaps(way[index]!, to, box)));
}

/** Whether the rectangle between two points reaches into the box. */
function overlaps(one: Point, other: Point, { x, y, width, height }: Box): boolean {
  return (
    Math.max(one.x, other.x) > x &&
    Math.min(one.x, other.x) < x + width &&
    Math.max(one.y, other.y) > y &&
    Math.min(one.y, other.y) < y + height
  );
}

const CORNER_PX = 10;

/** An SVG path through the points, with round corners. */
export function pathThrough(points: Point[]): string {
  const near = (corner: Point, to: Point): string => {
    const share = Math.min(0.5, CORNER_PX / (Math.hypot(to.x - corner.x, to.y - corner.y) || 1));
    return `${corner.x + (to.x - corner.x) * share},${corner.y + (to.y - corner.y) * share}`;
  };
  return points
    .map((at, index) => {
      const [before, after] = [points[index - 1], points[index + 1]];
      if (!before || !after) return `${before ? 'L' : 'M'}${at.x},${at.y}`;
      return `L${near(at, before)} Q${at.x},${at.y} ${near(at, after)}`;
    })
    .join(' ');
}
