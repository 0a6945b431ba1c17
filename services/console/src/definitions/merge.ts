import { applyPatch, structuredPatch } from 'diff';
import { isJsonObject, type Json, jsonEquals, type JsonObject, objectOf, ownValue } from '#json';
import { mapValues, withoutKeys } from '#json';

type Value = Json | undefined;

/** A place that two people have changed in different ways. An absent value was removed. */
export interface Clash {
  path: string;
  mine: Value;
  theirs: Value;
}

const LONGEST_MS = 1000;
/** The fields by which nodes, states, tool entries and edges are told apart. */
const IDENTITY_FIELDS = ['id', 'name', 'to', 'match'];
/** Where a definition keeps the places of nodes and states on the canvas. */
const POSITION = /^(?:(?:input|output)_position|(?:nodes\.[^.]+|states\..+)\.position)$/;
const PLACED_ITEM = /^(?:nodes\.[^.]+|states\..+)$/;

/** A three-way merge of two edits of a definition. At a clash it takes mine, unless `takesTheirs`. */
export function mergeEdits(
  bodies: Record<'base' | 'mine' | 'theirs', object>,
  takesTheirs: (path: string) => boolean = () => false,
): { merged: JsonObject; clashes: Clash[] } {
  const clashes: Clash[] = [];

  function merge(path: string, base: Value, mine: Value, theirs: Value): Value {
    if (jsonEquals(base, theirs) || jsonEquals(mine, theirs)) return mine;
    if (jsonEquals(base, mine)) return theirs;
    if (POSITION.test(path) && [mine, theirs].every(isPositionOrAbsent)) return mine;
    // To have moved what the other has removed is no reason to keep it.
    const kept = mine === undefined ? theirs : theirs === undefined ? mine : undefined;
    if (kept && PLACED_ITEM.test(path) && jsonEquals(unplaced(base), unplaced(kept))) return undefined;
    if (isJsonObject(mine) && isJsonObject(theirs) && mine.type === theirs.type)
      return objectOf(mergeMembers(path, isJsonObject(base) ? base : {}, mine, theirs));
    const [baseItems, myItems, theirItems] = [base ?? [], mine, theirs].map(byIdentity);
    if (baseItems && myItems && theirItems) {
      const order = orderOf(baseItems, myItems, theirItems);
      if (order) return mergeMembers(path, baseItems, myItems, theirItems, order).map(([, item]) => item);
    }
    const text = mergeLines(base, mine, theirs);
    if (text !== undefined) return text;
    clashes.push({ path, mine, theirs });
    return takesTheirs(path) ? theirs : mine;
  }

  function mergeMembers(
    path: string,
    base: JsonObject,
    mine: JsonObject,
    theirs: JsonObject,
    order = keysOf(mine, theirs),
  ): [string, Json][] {
    return order.flatMap((key): [string, Json][] => {
      const at = path ? `${path}.${key.trim()}` : key;
      const value = merge(at, ownValue(base, key), ownValue(mine, key), ownValue(theirs, key));
      return value === undefined ? [] : [[key, value]];
    });
  }

  const { base, mine, theirs } = bodies as Record<'base' | 'mine' | 'theirs', JsonObject>;
  return { merged: objectOf(mergeMembers('', base, mine, theirs)), clashes };
}

/** Whether an edit has changed nothing but where things are on the canvas. */
export function hasOnlyMoved(before: object, after: object): boolean {
  const [one, other] = [before, after].map((body) =>
    mapValues(withoutKeys(body as JsonObject, ['input_position', 'output_position']), (value, key) =>
      (key === 'nodes' || key === 'states') && Array.isArray(value)
        ? value.map((item) => unplaced(item)!)
        : value,
    ),
  );
  return jsonEquals(one, other);
}

function unplaced(item: Value): Value {
  return isJsonObject(item) ? withoutKeys(item, ['position']) : item;
}

function isPositionOrAbsent(value: Value): boolean {
  return value === undefined || (isJsonObject(value) && typeof value.x === 'number');
}

function keysOf(first: JsonObject, second: JsonObject): string[] {
  return [...new Set([...Object.keys(first), ...Object.keys(second)])];
}

/** The order of whoever has moved an item. Gives nothing where both have, in different ways. */
function orderOf(base: JsonObject, mine: JsonObject, theirs: JsonObject): string[] | undefined {
  const agree = (one: JsonObject, other: JsonObject): boolean =>
    jsonEquals(
      Object.keys(one).filter((name) => name in other),
      Object.keys(other).filter((name) => name in one),
    );
  if (agree(base, theirs) || agree(mine, theirs)) return keysOf(mine, theirs);
  return agree(base, mine) ? keysOf(theirs, mine) : undefined;
}

/** Gives nothing unless it is a list whose items each have a name of their own. */
function byIdentity(list: Value): JsonObject | undefined {
  if (!Array.isArray(list)) return undefined;
  const names = list.map((item) =>
    isJsonObject(item)
      ? IDENTITY_FIELDS.map((field) => item[field]).find((name) => name !== undefined)
      : item,
  );
  if (names.some((name) => typeof name !== 'string') || new Set(names).size < names.length) return undefined;
  // The space keeps a name such as "10" in its place among the keys.
  return Object.fromEntries(list.map((item, index) => [` ${names[index] as string}`, item]));
}

/** Gives nothing unless all three are texts, and the two edits are lines apart. */
function mergeLines(base: Value, mine: Value, theirs: Value): string | undefined {
  if (typeof base !== 'string' || typeof mine !== 'string' || typeof theirs !== 'string') return undefined;
  if (!base.includes('\n')) return undefined;
  const patch = structuredPatch('', '', `${base}\n`, `${mine}\n`, '', '', {
    context: 1,
    timeout: LONGEST_MS,
  });
  const merged = patch && applyPatch(`${theirs}\n`, patch);
  return merged ? merged.slice(0, -1) : undefined;
}
