import type { HiddenValue } from '#contracts';
import { entriesOf, isJsonObject, type Json, jsonEquals, type JsonObject } from '#json';
import { objectOf, ownValue, textOf } from '#json';
import { fillText, fillWith, HIDDEN, type InsertBudget, placeholdersIn, valueAt } from '#placeholders';
import { echoMask } from './call-result/echoes';

/** A value together with what a model may see of it. Passing the pair on is what keeps a hidden part hidden. */
export interface Restricted<T extends Json = Json> {
  full: T;
  /** Absent where nothing is hidden. */
  visible?: T;
}

export function visibleToModel<T extends Json>({ full, visible = full }: Restricted<T>): T {
  return visible;
}

/** Hides each place where the value repeats a hidden one. */
export function hideEchoes(full: Json, hidden: HiddenValue[] = []): Restricted {
  return { full, visible: hidden.length > 0 ? echoMask(hidden)(full) : undefined };
}

/** An object of restricted members, such as the scope of a template. */
export function combine(members: [name: string, value: Restricted][]): Restricted<JsonObject> {
  const full = objectOf(members.map(([name, value]) => [name, value.full]));
  if (members.every(([, value]) => value.visible === undefined)) return { full };
  return { full, visible: objectOf(members.map(([name, value]) => [name, visibleToModel(value)])) };
}

/** Derives a value from a restricted one. The result hides whatever came from a hidden part. */
export function derive<T extends Json, U extends Json>(
  { full, visible }: Restricted<T>,
  make: (value: T) => U,
): Restricted<U> {
  return { full: make(full), visible: visible === undefined ? undefined : make(visible) };
}

/** Fills a text for the user. The model's copy has `[hidden]` for each value that it may not see. */
export function fillRestrictedText(
  template: string,
  scope: Restricted<JsonObject>,
  budget?: InsertBudget,
): Restricted<string> {
  const full = fillText(template, scope.full, budget);
  if (scope.visible === undefined) return { full };
  const visible = fillWith(template, (path) => {
    if (valueAt(scope.full, path) === undefined) return undefined;
    const value = valueAt(visibleToModel(scope), path);
    return value === undefined ? HIDDEN : textOf(value);
  });
  return { full, visible };
}

/** The hidden values that a template inserts. A tool may echo them, so its result must be searched for them. */
export function hiddenValuesIn(template: Json, { full, visible }: Restricted<JsonObject>): HiddenValue[] {
  if (visible === undefined) return [];
  const visit = (part: Json, name?: string): HiddenValue[] => {
    if (Array.isArray(part)) return part.flatMap((item) => visit(item, name));
    if (isJsonObject(part)) return entriesOf(part).flatMap(([key, member]) => visit(member, key));
    return placeholdersIn(part).flatMap((path) =>
      differences(valueAt(full, path), valueAt(visible, path), name),
    );
  };
  return visit(template);
}

function differences(full: Json | undefined, visible: Json | undefined, name?: string): HiddenValue[] {
  if (full === undefined || jsonEquals(full, visible)) return [];
  if (Array.isArray(full) && Array.isArray(visible))
    return full.flatMap((item, index) => differences(item, visible[index], name));
  if (isJsonObject(full) && isJsonObject(visible))
    return entriesOf(full).flatMap(([key, member]) => differences(member, ownValue(visible, key), key));
  return [{ name, value: full }];
}
