import fc from 'fast-check';
import { type Box, detourOf } from './detour';

const boxAt = (column: number, row: number): Box => ({
  x: column * 264,
  y: row * 124,
  width: 216,
  height: 56,
});
const bottomOf = ({ x, y }: Box) => ({ x: x + 108, y: y + 61 });
const topOf = ({ x, y }: Box) => ({ x: x + 108, y: y - 5 });

test('only an arrow that would pass behind a node goes round', () => {
  const boxes = [boxAt(0, 0), boxAt(0, 1), boxAt(0, 2)];
  expect(detourOf(bottomOf(boxes[0]!), topOf(boxes[1]!), boxes)).toBeUndefined();
  expect(detourOf(bottomOf(boxes[0]!), topOf(boxes[2]!), boxes)).toHaveLength(6);
});

test('on any grid of nodes, a way round touches none, and an arrow that leads up has one', () => {
  const cell = fc.tuple(fc.nat(4), fc.nat(5));
  fc.assert(
    fc.property(fc.uniqueArray(cell, { minLength: 2, selector: String }), (cells) => {
      const boxes = cells.map(([column, row]) => boxAt(column, row));
      const [start, end] = [bottomOf(boxes[0]!), topOf(boxes[1]!)];
      const way = detourOf(start, end, boxes);
      if (end.y < start.y) expect(way).toBeDefined();
      const touched = (way ?? []).slice(1).flatMap((to, index) => {
        const from = way![index]!;
        const crosses = (one: number, other: number, low: number, size: number) =>
          Math.max(one, other) > low && Math.min(one, other) < low + size;
        return boxes.filter(
          (box) => crosses(from.x, to.x, box.x, box.width) && crosses(from.y, to.y, box.y, box.height),
        );
      });
      expect(touched).toEqual([]);
    }),
    { seed: 1 },
  );
});
