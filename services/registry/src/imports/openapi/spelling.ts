import { entriesOf, type Json, type JsonObject, objectOf } from '#json';
import type { Note } from './notes';

// Documents that are written by hand miscase their keywords. In this file `where` names the part for a note.

const FLAGS = new Set([
  ...[
    'required',
    'deprecated',
    'explode',
    'allowReserved',
    'nullable',
    'x-nullable',
    'readOnly',
    'writeOnly',
  ],
  ...['uniqueItems', 'additionalProperties', 'exclusiveMinimum', 'exclusiveMaximum'],
]);

const folded = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, '');

/** The one of `words` that is meant, whatever the case and separators. */
export function wordFor(given: string, words: readonly string[]): string | undefined {
  return words.includes(given) ? given : words.find((word) => folded(word) === folded(given));
}

/** A value that should be one of `words`. Any other is given back. */
export function respelledWord<Given extends Json | undefined>(
  given: Given,
  words: readonly string[],
  where: string,
  note: Note,
): Given | string {
  const word = typeof given === 'string' ? wordFor(given, words) : undefined;
  if (word !== undefined && word !== given) note(`In ${where}, "${given}" is read as "${word}".`);
  return word ?? given;
}

/** The part with its `fields` spelled as OpenAPI does, and its flags as booleans. Other fields stay, with a note. */
export function respelled(
  part: JsonObject,
  fields: readonly string[],
  where: string,
  note: Note,
): JsonObject {
  return objectOf(
    entriesOf(part).map(([key, value]) => {
      const meant = wordFor(key, fields);
      const isKnown = meant === key || (meant !== undefined && !Object.hasOwn(part, meant));
      if (!isKnown && !key.startsWith('x-')) note(`In ${where}, "${key}" is not known, and has no effect.`);
      const field = isKnown ? respelledWord(key, fields, where, note) : key;
      return [field, FLAGS.has(field) ? flagOf(value, `In ${where}, ${field}`, note) : value];
    }),
  );
}

function flagOf(value: Json, subject: string, note: Note): Json {
  if (typeof value !== 'string' || !/^(true|yes|on|false|no|off)$/i.test(value)) return value;
  const flag = /^(true|yes|on)$/i.test(value);
  note(`${subject}: "${value}" is read as ${flag}.`);
  return flag;
}

/** A list, also where its only item stands alone. */
export function asList(value: Json | undefined, where: string, note: Note): Json[] {
  if (Array.isArray(value)) return value;
  if (value === undefined || value === null) return [];
  note(`In ${where}, one value is read as a list of one.`);
  return [value];
}
