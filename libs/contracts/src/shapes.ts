import { Type } from '@sinclair/typebox';
import type { ObjectOptions, SchemaOptions, Static, TObject } from '@sinclair/typebox';
import type { TOptional, TProperties, TSchema, TUnsafe } from '@sinclair/typebox';
import type { Json, JsonObject } from '#json';
import { LIMITS } from './limits';

/** An object that refuses unknown fields, as everything a client sends must. */
export function Closed<P extends TProperties>(properties: P, options?: ObjectOptions): TObject<P> {
  return Type.Object(properties, { additionalProperties: false, ...options });
}

export function Choice<const V extends readonly string[]>(
  values: V,
  options?: SchemaOptions,
): TUnsafe<V[number]> {
  return Type.Unsafe({ type: 'string', enum: values, ...options });
}

/** A union told apart by `type`, so that an error speaks only of the variant that was meant. */
export function Tagged<V extends TObject[]>(variants: [...V]): TUnsafe<Static<V[number]>> {
  const discriminator = { propertyName: 'type' };
  return Type.Unsafe({ type: 'object', required: ['type'], discriminator, oneOf: variants });
}

export function Nullable<S extends TSchema>(schema: S): TUnsafe<Static<S> | null> {
  return Type.Unsafe({ anyOf: [schema, { type: 'null' }] });
}

export function MapOf<S extends TSchema>(
  values: S,
  options?: SchemaOptions,
): TUnsafe<Record<string, Static<S>>> {
  return Type.Unsafe({ type: 'object', additionalProperties: values, ...options });
}

export interface PageOf<T> {
  data: T[];
  next_cursor: string | null;
}

export function Page<S extends TSchema>(item: S): TUnsafe<PageOf<Static<S>>> {
  return Type.Unsafe(Type.Object({ data: Type.Array(item), next_cursor: Nullable(Type.String()) }));
}

export const AnyJson = Type.Unsafe<Json>({});
export const AnyObject = Type.Unsafe<JsonObject>({ type: 'object' });
export const Nothing = Type.Object({});
export const Id = Type.String({ pattern: '^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$' });
export const Timestamp = Type.String({ description: 'RFC 3339, in UTC' });
export const Count = Type.Integer({ minimum: 0, maximum: Number.MAX_SAFE_INTEGER });

export const Name = Type.String({
  pattern: '^[A-Za-z0-9_.-]{1,128}$',
  description: '1 to 128 of letters, digits, "_", "-" and "."',
});
export const ModelName = Type.String({
  pattern: '^[A-Za-z0-9_.:/@-]{1,128}$',
  description: '1 to 128 of letters, digits, "_", "-", ".", ":", "/" and "@"',
});
export const Label = Type.String({
  pattern: '^[^\\u0000-\\u001f]{1,200}$',
  description: '1 to 200 characters, none of them a control character',
});

export const UserId = Type.String({
  pattern: '^[^\\u0000-\\u001f\\u007f-\\u009f\\ud800-\\udfff]{1,200}$',
  description: '1 to 200 printable characters: your own id for an end user',
});

/** A field of a reply that may be sent back in a request. The gateway drops it. */
export const Ignored: TOptional<TUnsafe<never>> = Type.Optional(Type.Unsafe<never>({ readOnly: true }));

export const ById = Closed({ id: Id });
export const pageQuery = {
  limit: Type.Optional(Type.Integer({ minimum: 1, maximum: LIMITS.pageSize, default: 50 })),
  cursor: Type.Optional(Type.String({ maxLength: 512, description: 'The `next_cursor` of the page before' })),
};
export const PageQuery = Closed(pageQuery);

export const TextFile = Type.Object({ name: Type.String(), text: Type.String() }, { title: 'TextFile' });
export type TextFile = Static<typeof TextFile>;
