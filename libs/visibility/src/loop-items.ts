import type { Json, JsonObject } from '#json';
import { HIDDEN, solePlaceholder, valueAt } from '#placeholders';
import { type Restricted, visibleToModel } from './restricted';

/**
 * The items of the list that `for_each` names; nothing if it is no list. Where a model sees no list there, or one
 * of another length whose places would not match, it sees `[hidden]` for each item.
 */
export function loopItems(forEach: string, scope: Restricted<JsonObject>): Restricted<Json[]> | undefined {
  const path = solePlaceholder(forEach) ?? '';
  const full = valueAt(scope.full, path);
  if (!Array.isArray(full)) return undefined;
  const visible = valueAt(visibleToModel(scope), path);
  if (visible === full) return { full };
  const isAligned = Array.isArray(visible) && visible.length === full.length;
  return { full, visible: isAligned ? visible : full.map(() => HIDDEN) };
}

/** The scope of one item, which adds `{item}` and `{index}`. */
export function itemScope(
  scope: Restricted<JsonObject>,
  items: Restricted<Json[]>,
  index: number,
): Restricted<JsonObject> {
  const full = { ...scope.full, item: items.full[index] ?? null, index };
  if (scope.visible === undefined && items.visible === undefined) return { full };
  return { full, visible: { ...visibleToModel(scope), item: visibleToModel(items)[index] ?? null, index } };
}
