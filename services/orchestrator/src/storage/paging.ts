import { Type } from '@sinclair/typebox';
import { Count, Id } from '#contracts';
import { decodeCursor } from '#database';

export interface Paging {
  limit?: number;
  cursor?: string;
}

export const DEFAULT_PAGE_SIZE = 50;

/** A page ends before it would hold more, so that it fits in one reply. Its first item may be larger. */
export const PAGE_BYTES = 8 * 1024 * 1024;

/** Of a list that is newest first: the last item's `created_at` in milliseconds, and its id. */
export const NewestFirstPosition = Type.Tuple([Type.Integer({ minimum: 0, maximum: 2 ** 47 }), Id]);

export function numberIn(cursor: string | undefined): number {
  return cursor === undefined ? 0 : decodeCursor(cursor, Count);
}

/** Narrows a query that gives `number` and `text` to its first rows. `more` says that another row follows. */
export function firstPage(select: string, limitParameter: string, bytes = PAGE_BYTES): string {
  return `
    SELECT * FROM (
      SELECT *, lead(true, 1, false) OVER ordered AS more, row_number() OVER ordered AS place,
        sum(octet_length(text)) OVER (ordered ROWS UNBOUNDED PRECEDING) AS bytes
      FROM (${select} ORDER BY number LIMIT ${limitParameter}::int + 1) candidates
      WINDOW ordered AS (ORDER BY number)
    ) sized WHERE place <= ${limitParameter} AND (place = 1 OR bytes <= ${bytes}) ORDER BY number`;
}

export interface PageRow {
  number: number;
  text: string;
  more: boolean;
}
