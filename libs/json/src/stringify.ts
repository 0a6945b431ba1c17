import { v4 as randomUUID } from 'uuid';

// Node 20 has no JSON.rawJSON. So raw text passes through JSON.stringify as a tagged string, which is then
// replaced. The tag never leaves the process, so no user's text can hold it.
const TAG = randomUUID();
const TAGGED = new RegExp(`"${TAG}(\\d+)"`, 'g');
let writing: { rawTexts: string[]; isIndented: boolean } | undefined;

/** As `JSON.stringify`, but an ExactNumber keeps its digits, and a lazy value is copied as text. */
export function stringifyJson(
  value: unknown,
  indent?: number,
  replacer?: (key: string, value: unknown) => unknown,
): string {
  const outer = writing;
  const rawTexts: string[] = [];
  writing = { rawTexts, isIndented: Boolean(indent) };
  try {
    const text = JSON.stringify(value, replacer, indent) ?? 'null';
    return rawTexts.length > 0 ? text.replace(TAGGED, (_, index) => rawTexts[index] as string) : text;
  } finally {
    writing = outer;
  }
}

/** A string as it is, and anything else as JSON. */
export function textOf(value: unknown): string {
  return typeof value === 'string' ? value : stringifyJson(value);
}

export function isWritingJson(): boolean {
  return writing !== undefined;
}

export function isWritingCompactJson(): boolean {
  return writing?.isIndented === false;
}

/** What a `toJSON` method returns to have `stringifyJson` write this text unchanged. */
export function rawJson(text: string): string {
  if (!writing) throw new Error('rawJson can only be used while stringifyJson runs.');
  return TAG + (writing.rawTexts.push(text) - 1);
}
