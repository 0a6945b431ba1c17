import type { Place } from '../structure/subschemas';

/** `field` is a path such as `target.url`, or empty for the whole value. `message` continues the sentence. */
export interface Problem {
  field: string;
  message: string;
}

const MAX_KEY_CHARS = 100;

export function describeProblems(problems: readonly Problem[]): string {
  return `${problems.map(({ field, message }) => `${field || 'The value'} ${message}`).join('; ')}.`;
}

export function fieldAt(place: Place, root = ''): string {
  return place.reduce<string>((field, step) => {
    if (typeof step === 'number') return `${field}[${step}]`;
    const key = shortened(step, MAX_KEY_CHARS);
    if (!/^[\p{L}\p{N}_$@-]+$/u.test(key)) return `${field}[${JSON.stringify(key)}]`;
    return field ? `${field}.${key}` : key;
  }, root);
}

const FIELD_STEP = /\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|([^.[]+)/g;

/** The reverse of `fieldAt`, but for a key that it has shortened. */
export function placeOfField(field: string): Place {
  return [...field.matchAll(FIELD_STEP)].map(
    ([, index, quoted, key]) => key ?? (quoted ? (JSON.parse(quoted) as string) : Number(index)),
  );
}

export function shortened(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars).toWellFormed()}…`;
}
