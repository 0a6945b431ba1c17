import { type JsonObject, ownValue, isJsonObject } from '#json';
import { fieldAt, placeOfField } from '../explaining/problem';
import { reachable, SchemaDocument } from '../structure/schema-document';
import { listIn, schemasIn } from '../structure/subschemas';

/**
 * The part of each field that the schema declares, with `[]` for an index: `items[].count` for `items[3].count`, and
 * `labels` for a key of that map. So a path holds no text from the value. It is empty for an undeclared parameter.
 */
export function declaredPaths(schema: JsonObject, fields: string[], maxChars: number): string[] {
  const document = new SchemaDocument(schema);
  return fields.map((field) => {
    let path = '';
    let schemas = [schema];
    for (const step of placeOfField(field)) {
      const applied = reachable(schemas, (each) => document.appliedBy(each));
      const isIndex = typeof step === 'number';
      if (!isIndex && !applied.some((each) => declares(each, step))) break;
      const longer = isIndex ? `${path}[]` : fieldAt([step], path);
      if (longer.length > maxChars) break;
      path = longer;
      schemas = applied.flatMap((each) => (isIndex ? itemSchemas(each) : propertySchemas(each, step)));
    }
    return path;
  });
}

function declares({ properties, required }: JsonObject, name: string): boolean {
  return (isJsonObject(properties) && Object.hasOwn(properties, name)) || listIn(required).includes(name);
}

function propertySchemas({ properties }: JsonObject, name: string): JsonObject[] {
  return isJsonObject(properties) ? schemasIn(ownValue(properties, name)) : [];
}

function itemSchemas({ prefixItems, items, additionalItems }: JsonObject): JsonObject[] {
  return [prefixItems, items, additionalItems].flatMap(schemasIn);
}
