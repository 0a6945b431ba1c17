import { Type } from '@sinclair/typebox';
import { Version } from '#contracts';
import { type JsonObject, withoutKeys } from '#json';
import { checkShape } from '../definitions/field-checks';
import { type AnyKind, KINDS } from '../kinds';
import type { KindName } from '../storage/entities';

/** A definition that has not been checked yet. */
export interface BatchItem {
  kind: KindName;
  /** The body of its PUT, with a `name`. A `version` is the number by which other items pin it. */
  definition: JsonObject;
  /** Where it is in the request, for errors, such as `bundle.tools[2]`. */
  field: string;
}

export interface CheckedItem {
  kind: AnyKind;
  name: string;
  version?: number;
  created_at?: unknown;
  body: object;
  field: string;
}

const identityShapes = new Map(
  KINDS.map((kind) => [kind, Type.Object({ name: kind.nameShape, version: Type.Optional(Version) })]),
);

export function checkItem(kind: AnyKind, item: BatchItem): CheckedItem {
  const { input, ...identity } = readItem(kind, item);
  return { ...identity, body: kind.normalise(input, identity.name) };
}

export function readItem(
  kind: AnyKind,
  { definition, field }: BatchItem,
): Omit<CheckedItem, 'body'> & { input: JsonObject } {
  checkShape(identityShapes.get(kind)!, definition, '');
  const { name, version, created_at } = definition as Pick<CheckedItem, 'name' | 'version' | 'created_at'>;
  const input = withoutKeys(definition, ['name', 'version', 'created_at', 'created_by']);
  checkShape(kind.operations.save.body!, input, '');
  return { kind, name, version, created_at, field, input };
}
