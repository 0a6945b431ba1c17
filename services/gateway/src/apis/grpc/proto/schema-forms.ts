import { OptionalKind, type TSchema } from '@sinclair/typebox';

/** The forms that a value may take, null aside. */
export function variantsOf(schema: TSchema): TSchema[] {
  const variants = (schema.anyOf ?? schema.oneOf) as TSchema[] | undefined;
  if (variants) return variants.flatMap(variantsOf);
  return schema.type === 'null' ? [] : [schema];
}

export function propertiesOf(schema: TSchema): Record<string, TSchema> {
  return (schema.properties ?? {}) as Record<string, TSchema>;
}

/** The user chooses its keys or its type, so no message can describe it. */
export function isFreeForm(variant: TSchema): boolean {
  if (variant.type === 'object') return !variant.properties || Boolean(variant.additionalProperties);
  return typeof variant.type !== 'string';
}

export function alwaysHasValue(field: TSchema | undefined): boolean {
  if (!field || OptionalKind in field) return false;
  return !(field.anyOf as TSchema[] | undefined)?.some(({ type }) => type === 'null');
}

export function choicesOf(variant: TSchema): unknown[] | undefined {
  return 'const' in variant ? [variant.const] : (variant.enum as unknown[] | undefined);
}

export function refusesEmptyText(variant: TSchema): boolean {
  if (variant.pattern) return !new RegExp(variant.pattern as string).test('');
  return choicesOf(variant)?.includes('') === false || variant.minLength > 0;
}

/** `Type.Optional` copies a schema, and the copy shares this with it. */
export function identityOf(schema: TSchema): unknown {
  return schema.properties ?? schema.oneOf ?? schema.anyOf;
}

export function isOneShape(schemas: TSchema[]): boolean {
  return new Set(schemas.map(identityOf)).size === 1;
}
