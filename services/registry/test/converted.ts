import { type JsonObject, parseStoredJson, stringifyJson } from '#json';
import { convert } from '../src/imports/converting/convert';

export const string = { type: 'string' };
export const ref = (name: string) => ({ $ref: `#/components/schemas/${name}` });
export const object = (properties: object, required: string[] = []) => ({
  type: 'object',
  properties,
  required,
});
export const body = (schema: object, type = 'application/json') => ({
  requestBody: { required: true, content: { [type]: { schema } } },
});
export const documentOf = (rest: object) => ({
  openapi: '3.1.0',
  servers: [{ url: 'https://api.example' }],
  ...rest,
});
export const job = (document: unknown, settings = {}) => ({
  source: { type: 'openapi' as const, settings },
  text: typeof document === 'string' ? document : stringifyJson(document),
  isRefresh: false,
});

export async function converted(document: unknown, settings = {}) {
  const { candidates, skipped, notes } = await convert(job(document, settings));
  return {
    ...parseStoredJson<JsonObject>(candidates[0]?.generated ?? '{}'),
    notes: candidates[0]?.notes,
    documentNotes: notes,
    reason: skipped[0]?.reason,
  };
}
export const posting = (operation: object, components = {}, settings = {}) =>
  converted(documentOf({ paths: { '/x': { post: operation } }, components }), settings);
