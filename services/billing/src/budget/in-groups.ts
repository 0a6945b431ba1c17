/**
 * Gives `run` the items grouped by key, in the order of the keys, which is the order of locking. It gives one result
 * for each item of each group, and these come back in the order of the items.
 */
export async function inGroups<Item, Result>(
  items: Item[],
  keyOf: (item: Item) => string,
  run: (groups: [Item, ...Item[]][]) => Promise<Result[][]>,
): Promise<Result[]> {
  const groups = new Map<string, Item[]>(
    items
      .map(keyOf)
      .sort()
      .map((key) => [key, []]),
  );
  for (const item of items) groups.get(keyOf(item))?.push(item);
  const results = await run([...groups.values()] as [Item, ...Item[]][]);
  const unclaimed = new Map([...groups.keys()].map((key, index) => [key, results[index]?.values()]));
  return items.map((item) => unclaimed.get(keyOf(item))?.next().value as Result);
}
