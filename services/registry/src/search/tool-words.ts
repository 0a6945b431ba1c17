import type { EffectiveTool } from '#contracts';
import { entriesOf, isJsonObject, type JsonObject } from '#json';
import { mapSubschemas } from '#schema';
import type { Document } from './word-index';
import { wholeNameOf, wordsOf } from './words';

/**
 * One use of a word counts `weight` in a field of its `usualWords`. `lengthEffect` is BM25's `b`, which makes it
 * count less in a longer one. The summary is the description's first sentence, and the details are the rest.
 */
const FIELDS = {
  name: { weight: 2, usualWords: 4, lengthEffect: 0.75 },
  summary: { weight: 1.5, usualWords: 8, lengthEffect: 0.75 },
  tags: { weight: 0.5, usualWords: 4, lengthEffect: 0.5 },
  details: { weight: 0.5, usualWords: 20, lengthEffect: 0.5 },
  parameters: { weight: 0.5, usualWords: 30, lengthEffect: 0.5 },
};

/** BM25's `k1`. */
const SATURATION = 2;

/** These bound the time and the memory that one tool takes. */
const MAX_FIELD_CHARS = 4000;
const MAX_WORDS = 256;

const END_OF_SENTENCE = /[.!?]\s|[\n。]|$/;

type SearchedTool = Pick<EffectiveTool, 'name' | 'tags' | 'description' | 'parameters'>;

/**
 * Weighs a tool's words as BM25F does. A field's length is compared with a constant, not with an average, so that a
 * tool's weights hold while others come and go. `parameters` must hold nothing hidden.
 */
export function weighWords({ name, tags = [], description = '', parameters }: SearchedTool): Document {
  const about = description.slice(0, MAX_FIELD_CHARS).trim();
  const summaryEnd = about.search(END_OF_SENTENCE);
  const fields: Record<keyof typeof FIELDS, string[]> = {
    name: [...new Set(wordsOf(name))],
    summary: wordsOf(about.slice(0, summaryEnd)),
    tags: wordsOf(tags.join(' ').slice(0, MAX_FIELD_CHARS)),
    details: wordsOf(about.slice(summaryEnd)),
    parameters: wordsOf(textOfSchema(parameters).slice(0, MAX_FIELD_CHARS)),
  };
  const weights = new Map<string, number>();
  for (const [field, { weight, usualWords, lengthEffect }] of Object.entries(FIELDS)) {
    const words = fields[field as keyof typeof FIELDS];
    const each = weight / (1 - lengthEffect + (lengthEffect * words.length) / usualWords);
    // A long description must leave room for the parameters.
    const room = field === 'parameters' ? MAX_WORDS : MAX_WORDS * 0.75;
    for (const word of words) {
      const count = weights.get(word);
      if (count !== undefined || weights.size < room) weights.set(word, (count ?? 0) + each);
    }
  }
  weights.forEach((count, word) => weights.set(word, count / (count + SATURATION)));
  weights.set(wholeNameOf(name), 1);
  return { weights, summary: new Set(fields.summary.length > 0 ? fields.summary : fields.name) };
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
