import type { Json, JsonObject } from '#json';

/** The part of Standard Schema and Standard JSON Schema that is used here. Zod has both since 4.2. */
export interface StandardSchema<Output = unknown> {
  readonly '~standard': {
    readonly types?: { readonly output: Output };
    readonly validate: (value: unknown) => Validation | Promise<Validation>;
    readonly jsonSchema?: { readonly input: (options: { target: 'draft-2020-12' }) => object };
  };
}

interface Validation {
  readonly value?: unknown;
  readonly issues?: readonly Issue[];
}

export interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[];
}

/** What `fn` gets for parameters written with Zod, as JSON Schema or in the shorthand. */
export type ArgumentsOf<P> =
  P extends StandardSchema<infer Output>
    ? Output
    : P extends { type: string } | { $ref: string }
      ? ObjectOf<P>
      : P extends Record<string, { param_type: string }>
        ? Fields<P, { [K in keyof P]: P[K] extends { required: true } ? K : never }[keyof P]>
        : ObjectOf<P>;

type Fields<P, Required> = Flat<
  { -readonly [K in keyof P as K extends Required ? K : never]: ValueOf<P[K]> } & {
    -readonly [K in keyof P as K extends Required ? never : K]?: ValueOf<P[K]>;
  }
>;
type Flat<T> = { [K in keyof T]: T[K] } & {};

type ObjectOf<S> = S extends { properties: infer P }
  ? Fields<P, S extends { required: readonly (infer Name)[] } ? (string extends Name ? never : Name) : never>
  : JsonObject;

type ValueOf<S> = (S extends { nullable: true } ? null : never) | NonNullValueOf<S>;

type NonNullValueOf<S> = S extends { const: infer Value }
  ? Value
  : S extends { enum: readonly (infer Value)[] }
    ? Value
    : S extends { type: infer Type } | { param_type: infer Type }
      ? OfType<Type extends readonly (infer Each)[] ? Each : Type, S>
      : S extends { anyOf: readonly (infer Branch)[] } | { oneOf: readonly (infer Branch)[] }
        ? ValueOf<Branch>
        : Json;

interface Scalars {
  string: string;
  number: number;
  integer: number;
  boolean: boolean;
  null: null;
}

type OfType<Type, S> = Type extends keyof Scalars
  ? Scalars[Type]
  : Type extends 'array'
    ? (S extends { items: infer Item } ? ValueOf<Item> : Json)[]
    : Type extends 'object'
      ? ObjectOf<S>
      : Json;
