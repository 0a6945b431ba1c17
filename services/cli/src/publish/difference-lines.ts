import { structuredPatch } from 'diff';
import type { Difference } from '#contracts';
import { stringifyJson } from '#json';

const SHORT_VALUE_CHARS = 100;
/** Counted in lines. The time that a comparison takes grows with its square. */
const MAX_EDITS = 2000;

/** Nothing that changes is left out: short values stand side by side, and long ones are compared line by line. */
export function differenceLines({ field, before, after }: Difference): string[] {
  const label = `    ${field.replace(/[\r\n]/g, ' ')}:`;
  const short = [before, after].map((value) => (value === undefined ? '(none)' : stringifyJson(value)));
  if (short.every(({ length }) => length <= SHORT_VALUE_CHARS)) return [`${label} ${short.join(' -> ')}`];
  return [label, ...changedLines(linesOf(before), linesOf(after)).map((line) => `      ${line}`.trimEnd())];
}

function linesOf(value: unknown): string[] {
  if (value === undefined) return [];
  return (typeof value === 'string' ? value : stringifyJson(value, 2)).split('\n');
}

function changedLines(before: string[], after: string[]): string[] {
  const text = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');
  const options = { context: 1, maxEditLength: MAX_EDITS };
  const patch = structuredPatch('', '', text(before), text(after), '', '', options);
  if (!patch) return [...before.map((line) => `- ${line}`), ...after.map((line) => `+ ${line}`)];
  // An unchanged line is marked too, so that no text starts a line, where a CI runner would take it for a command.
  const marked = (line: string): string => `${line[0] === ' ' ? '=' : line[0]} ${line.slice(1)}`;
  return patch.hunks.flatMap(({ lines }, index) => [...(index > 0 ? ['…'] : []), ...lines.map(marked)]);
}
