import { type Static, Type } from '@sinclair/typebox';
import { Closed } from '../shapes';

const Coordinate = Type.Integer({ minimum: -1_000_000, maximum: 1_000_000 });

export const Position = Closed(
  { x: Coordinate, y: Coordinate },
  { title: 'Position', description: 'Where the console draws it. It has no effect on what runs' },
);
export type Position = Static<typeof Position>;
