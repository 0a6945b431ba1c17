import { stringifyJson } from '#json';

/** Control characters can reprogram a terminal, and direction marks make it show text out of order. */
const UNSAFE = /(?![\n\t])[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu;

/** The escapes are JSON's, so JSON text keeps its value. */
export function printable(text: string): string {
  return text.replace(UNSAFE, unicodeEscape);
}

export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** At most `width` characters, on one line, so that it cannot pass for other lines. */
export function excerpt(text: string, width: number): string {
  const line = text.slice(0, width + 1).replace(/[\r\n\t]/g, ' ');
  return line.length > width ? `${line.slice(0, width - 1).toWellFormed()}…` : line;
}

export function write(text: string): void {
  process.stdout.write(printable(text));
}

/** A result, on standard output. */
export function print(text: string): void {
  write(`${text.replaceAll('\r\n', '\n')}\n`);
}

export function printJson(value: unknown): void {
  print(stringifyJson(value, 2));
}

/** Progress or a failure, on standard error. */
export function printToStderr(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function table(rows: string[][]): string {
  const widths = rows[0]?.map((_, column) => Math.max(...rows.map((row) => row[column]!.length))) ?? [];
  const lineOf = (row: string[]): string =>
    row.map((cell, column) => cell.padEnd(widths[column]!)).join('  ');
  return rows.map((row) => lineOf(row).trimEnd()).join('\n');
}
