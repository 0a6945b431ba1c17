import { type Json, type Steps, textOf } from '#json';
import { fillWith, InsertBudget, placeholdersIn, valueAt } from '#placeholders';
import type { CallScope, ModelView } from '#visibility';

/**
 * Fills a result template, for the user or else as `modelView` shows the call. A template can repeat a large value
 * many times, so what passes `room` characters is cut and nothing more is inserted.
 */
export function* renderTemplate(
  template: string,
  scope: CallScope,
  room: number,
  modelView?: ModelView,
): Steps<string> {
  const texts = new Map<string, string>();
  let prepared = 0;
  for (const written of placeholdersIn(template)) {
    const found = resolve(written, scope);
    yield;
    if (!found) continue;
    const text =
      prepared > room ? '' : textOf(modelView ? yield* modelView.valueAt(found.path) : found.value);
    texts.set(written, text);
    prepared += text.length;
  }
  let left = room;
  const textAt = (written: string): string | undefined => {
    const text = texts.get(written);
    if (text === undefined) return undefined;
    const inserted = left < 0 ? '' : cutText(text, left);
    left -= text.length;
    return inserted;
  };
  return fillWith(template, textAt, new InsertBudget(Infinity));
}

/** `{name}` is short for `{output.name}`. Alone it means the output's field, even one named like a root. */
function resolve(written: string, scope: CallScope): { path: string; value: Json } | undefined {
  const inOutput = written.startsWith('[') ? `output${written}` : `output.${written}`;
  for (const path of /[.[]/.test(written) ? [written, inOutput] : [inOutput, written]) {
    const value = valueAt(scope, path);
    if (value !== undefined) return { path, value };
  }
  return undefined;
}

/** The first `maxChars` UTF-16 units, never half a surrogate pair, and a marker if that is not all. */
export function cutText(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const splitsPair = maxChars > 0 && (text.codePointAt(maxChars - 1) ?? 0) > 0xffff;
  const end = splitsPair ? maxChars - 1 : maxChars;
  return `${text.slice(0, end)}\n[truncated: ${text.length - end} more characters]`;
}
