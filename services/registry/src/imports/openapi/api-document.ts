import { $RefParser } from '@apidevtools/json-schema-ref-parser';
import { isJsonObject, mergeObjects, withoutKeys } from '#json';
import type { Json, JsonObject } from '#json';
import { Unsupported } from '../converting/source';
import { mendSchema } from './mend-schema';
import { type DocumentNotes, type Note, unnoted } from './notes';

/** The parser can neither fetch nor read a file. */
const OFFLINE = { resolve: { external: false, file: false, http: false } };
const MAX_HOPS = 32;

/** A document whose references are followed on demand, so that a broken one costs only its own operations. */
export class ApiDocument {
  readonly isSwagger: boolean;
  private readonly targets = new Map<string, Json>();

  private constructor(
    readonly root: JsonObject,
    readonly notes: DocumentNotes,
    private readonly find: (reference: string) => unknown,
  ) {
    this.isSwagger = root.openapi === undefined;
  }

  static async of(root: JsonObject, notes: DocumentNotes): Promise<ApiDocument> {
    const references = await $RefParser.resolve(root, OFFLINE);
    return new ApiDocument(root, notes, (reference) => references.get(reference));
  }

  target(reference: string): Json {
    if (!reference.startsWith('#')) {
      throw new Unsupported(
        `It refers to ${reference}, and no other file is read. Bundle the document into one.`,
      );
    }
    let target = this.targets.get(reference);
    if (target === undefined) this.targets.set(reference, (target = this.lookUp(reference)));
    return target;
  }

  /** The object itself, or the one that it refers to. Anything else reads as an empty object. */
  object(value: Json | undefined): JsonObject {
    let object = objectIn(value);
    for (let hops = 0; typeof object.$ref === 'string'; hops++) {
      if (hops === MAX_HOPS) throw new Unsupported(`The reference ${object.$ref} leads back to itself.`);
      object = mergeObjects(objectIn(this.target(object.$ref)), withoutKeys(object, ['$ref']));
    }
    return object;
  }

  /** The top level of a schema, or of the one that it refers to, as its author meant it. */
  schema(value: Json | undefined, where = '', note: Note = unnoted): JsonObject {
    return mendSchema(this.object(value), where, note);
  }

  private lookUp(reference: string): Json {
    let target: unknown;
    try {
      target = this.find(reference);
    } catch {
      // Missing, looping or leading to another file: all read the same.
    }
    if (typeof target === 'boolean' || isJsonObject(target)) return target;
    throw new Unsupported(`The reference ${reference} leads to nothing in the document.`);
  }
}

export function objectIn(value: Json | undefined): JsonObject {
  return isJsonObject(value) ? value : {};
}

export function listIn(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

export function textIn(value: Json | undefined): string | undefined {
  return typeof value === 'string' && value.trim() !== '' ? value : undefined;
}

export function textsIn(value: Json | undefined): string[] {
  return listIn(value).filter((item) => typeof item === 'string');
}
