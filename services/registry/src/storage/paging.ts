import type { Static, TSchema } from '@sinclair/typebox';
import type { PageOf, PageQuery } from '#contracts';
import { decodeCursor, encodeCursor } from '#database';
import type { Json } from '#json';
import { MIB } from './byte-limit';

const DEFAULT_PAGE_SIZE = 50;

/** A page ends with the item that passes this, so it always has at least one. */
export const PAGE_BYTES = 4 * MIB;

/** Rows that were read up to a number of bytes. */
export interface Slice<Item> {
  items: Item[];
  /** More rows were asked for and exist, but did not fit. */
  isCut: boolean;
}

export type Paging = Static<typeof PageQuery>;

interface Listing<S extends TSchema, Item> {
  /** The shape of the value that the list is sorted by. */
  position: S;
  positionOf(item: Item): Json;
  fetch(after: Static<S> | undefined, take: number): Promise<Item[] | Slice<Item>>;
}

export async function readPage<S extends TSchema, Item>(
  { cursor, limit = DEFAULT_PAGE_SIZE }: Paging,
  { position, positionOf, fetch }: Listing<S, Item>,
): Promise<PageOf<Item>> {
  const fetched = await fetch(cursor === undefined ? undefined : decodeCursor(cursor, position), limit + 1);
  const { items, isCut } = Array.isArray(fetched) ? { items: fetched, isCut: false } : fetched;
  const data = items.slice(0, limit);
  const last = isCut || items.length > limit ? data.at(-1) : undefined;
  return { data, next_cursor: last === undefined ? null : encodeCursor(positionOf(last)) };
}
