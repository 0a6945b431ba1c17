import { isJsonObject, type Json, mapValues } from '#json';
import { solePlaceholder } from '#placeholders';

/** Whether the path is `start`, or leads into it. */
export function isWithin(path: string, start: string): boolean {
  return path === start || path.startsWith(`${start}.`) || path.startsWith(`${start}[`);
}

/** With `input.a` and `input.b`, `{input.a.x}` becomes `{input.b.x}` in each text of a JSON value. Keys stay. */
export function renamePlaceholders<T>(template: T, from: string, to: string): T {
  const inText = (text: string): string =>
    text.replace(/\{([^{}]+)\}/g, (whole, path: string) =>
      isWithin(path, from) && solePlaceholder(whole) ? `{${to}${path.slice(from.length)}}` : whole,
    );
  const inJson = (value: Json): Json => {
    if (typeof value === 'string') return inText(value);
    if (Array.isArray(value)) return value.map(inJson);
    return isJsonObject(value) ? mapValues(value, inJson) : value;
  };
  return inJson(template as Json) as T;
}
