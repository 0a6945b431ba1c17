import { hash } from 'node:crypto';
import type { BundledTool } from '#contracts';
import { canonicalJson, entriesOf, type Json, type JsonObject, mapValues, objectOf, ownValue } from '#json';

// A refresh tells edits apart by comparing a tool with what its import generated. Carrying that whole would double a
// bundle, so it travels as a digest of each field, with the value only where the tool has another.

type GeneratedFields = Pick<BundledTool, 'digests' | 'original'>;

const DIGEST_CHARS = 12;

function digestOf(value: Json | undefined): string | undefined {
  return value === undefined ? undefined : hash('sha256', canonicalJson(value)).slice(0, DIGEST_CHARS);
}

export function packGenerated(generated: JsonObject, tool: JsonObject): GeneratedFields {
  const digests = mapValues(generated, (value) => digestOf(value)!) as Record<string, string>;
  const edited = entriesOf(generated).filter(([field]) => digestOf(ownValue(tool, field)) !== digests[field]);
  return { digests, ...(edited.length > 0 && { original: objectOf(edited) }) };
}

/**
 * A field that was edited in the bundle itself no longer has its digest. It is taken from `known`, the tenant's own
 * record, or else left out, so that a refresh takes the whole field for an edit.
 */
export function unpackGenerated(
  { digests, original }: GeneratedFields,
  tool: JsonObject,
  known: JsonObject | undefined,
): JsonObject {
  return objectOf(
    Object.entries(digests).flatMap(([field, digest]): [string, Json][] => {
      const own = ownValue(tool, field);
      const value = ownValue(original, field) ?? (digestOf(own) === digest ? own : ownValue(known, field));
      return value === undefined ? [] : [[field, value]];
    }),
  );
}
