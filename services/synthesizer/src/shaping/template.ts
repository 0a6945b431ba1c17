import { LIMITS } from '#contracts';
import { type Json, textOf } from '#json';
import { fillWith, HIDDEN, InsertBudget, valueAt } from '#placeholders';
import type { CallScope, ModelView } from '#visibility';
import { cutText } from './cut-text';

export function renderForUser(template: string, scope: CallScope): string {
  return render(template, scope, LIMITS.toolReplyBytes, (_, value) => value);
}

/** The same text, with `[hidden]` in place of what a model may not see. */
export function renderForModel(
  template: string,
  scope: CallScope,
  view: ModelView,
  maxChars: number,
): string {
  const text = render(template, scope, maxChars, (path) => {
    const visible = valueAt(view.scope, path);
    return visible === undefined ? HIDDEN : view.mask(visible);
  });
  return cutText(text, maxChars);
}

/** A template can repeat a large value many times, so nothing more is inserted once `room` is used up. */
function render(
  template: string,
  scope: CallScope,
  room: number,
  shown: (path: string, value: Json) => Json,
): string {
  const texts = new Map<string, string>();
  let left = room;
  const textAt = (written: string): string | undefined => {
    const found = resolve(written, scope);
    if (!found) return undefined;
    if (left < 0) return '';
    const text = texts.get(found.path) ?? textOf(shown(found.path, found.value));
    texts.set(found.path, text);
    const inserted = cutText(text, left);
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
