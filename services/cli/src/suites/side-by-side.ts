import { stringifyJson } from '#json';
import { printable } from '../client/printing';

const GUTTER = ' | ';
const MAX_ROWS = 40;
const CONTEXT_ROWS = 3;

/** Two values as JSON, in columns that together have `width` characters. */
export function sideBySide(expected: unknown, actual: unknown, width: number): string[] {
  const room = Math.floor((width - GUTTER.length) / 2);
  const [left, right] = [rowsOf(expected, room), rowsOf(actual, room)];
  const count = Math.max(left.length, right.length);
  // Long values are shown from just before the place where they part.
  let same = 0;
  while (same < count && left[same] === right[same]) same++;
  const start = Math.max(0, Math.min(same - CONTEXT_ROWS, count - MAX_ROWS));
  const end = Math.min(count, start + MAX_ROWS);

  const pairs: [string, string][] = [['expected', 'actual']];
  if (start > 0) pairs.push(['…', '…']);
  for (let row = start; row < end; row++) pairs.push([left[row] ?? '', right[row] ?? '']);
  if (end < count) pairs.push([end < left.length ? '…' : '', end < right.length ? '…' : '']);
  const leftWidth = Math.max(...pairs.map(([text]) => [...text].length));
  return pairs.map(([a, b]) => `${a}${' '.repeat(leftWidth - [...a].length)}${GUTTER}${b}`.trimEnd());
}

function rowsOf(value: unknown, width: number): string[] {
  return printable(stringifyJson(value ?? null, 2)).match(new RegExp(`[^\\n]{1,${width}}`, 'gu')) ?? [];
}
