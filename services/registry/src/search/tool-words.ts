import type { EffectiveTool } from '#contracts';
import { entriesOf, isJsonObject, type JsonObject } from '#json';
import { mapSubschemas } from '#schema';
import { wholeNameOf, wordsOf } from './words';

/** A field's `weight` is what one use of a word in it counts, in a field of its `usualWords`. */
const FIELDS = {
  name: { weight: 2, usualWords: 4 },
  tags: { weight: 1, usualWords: 4 },
  description: { weight: 1.5, usualWords: 12 },
  parameters: { weight: 0.5, usualWords: 30 },
};

/** BM25's `k1` and `b`. */
const SATURATION = 2;
const LENGTH_EFFECT = 0.5;

/** These bound the time and the memory that one tool takes. */
const MAX_FIELD_CHARS = 4000;
const MAX_WORDS = 256;

type SearchedTool = Pick<EffectiveTool, 'name' | 'tags' | 'description' | 'parameters'>;

/**
 * How much each word says about the tool, from 0 to 1, as in BM25F. A field's length is compared with a constant, not
 * with an average, so that a tool's weights hold while others come and go. `parameters` must hold nothing hidden.
 */
export function weighWords({
  name,
  tags = [],
  description = '',
  parameters,
}: SearchedTool): Map<string, number> {
  const texts = { name, tags: tags.join(' '), description, parameters: textOfSchema(parameters) };
  const counts = new Map<string, number>();
  for (const [field, { weight, usualWords }] of Object.entries(FIELDS)) {
    const words = wordsOf(texts[field as keyof typeof FIELDS].slice(0, MAX_FIELD_CHARS));
    const each = weight / (1 - LENGTH_EFFECT + (LENGTH_EFFECT * words.length) / usualWords);
    for (const word of words)
      if (counts.size < MAX_WORDS || counts.has(word)) counts.set(word, (counts.get(word) ?? 0) + each);
  }
  for (const [word, count] of counts) counts.set(word, count / (count + SATURATION));
  return counts.set(wholeNameOf(name), 1);
}

/** Names, descriptions and choices, outermost first. */
function textOfSchema(root: JsonObject): string {
  let text = '';
  const queue = [root];
  for (const schema of queue) {
    const { properties, description, enum: choices } = schema;
    const names = isJsonObject(properties) ? entriesOf(properties).map(([name]) => name) : [];
    const texts = [...names, description, ...(Array.isArray(choices) ? choices : [])];
    text += ` ${texts.filter((each) => typeof each === 'string').join(' ')}`;
    if (text.length >= MAX_FIELD_CHARS) break;
    mapSubschemas(schema, (subschema) => (queue.push(subschema), subschema));
  }
  return text;
}
