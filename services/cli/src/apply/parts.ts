import { LIMITS, nestedWorkOf, type Target } from '#contracts';
import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#json';

/** Leaves room for the request around the definitions. */
const PART_BYTES = LIMITS.requestBytes - 1024;

interface Item {
  section: string;
  definition: JsonObject;
}

/**
 * Divides items among requests, each of which needs only those before it. What pins or is pinned stays together, as a
 * pin's number has its meaning within one bundle.
 */
export function inParts<I extends Item>(items: I[], partBytes = PART_BYTES): I[][] {
  const inSection = (...names: string[]): I[] => items.filter(({ section }) => names.includes(section));
  const pinned = new Set(
    inSection('agents', 'workflows').flatMap(({ definition }) => namesBesideVersion(definition)),
  );
  const tools = inSection('tools');
  const counts = new Map<Json | undefined, number>();
  for (const { definition } of tools) counts.set(definition.name, (counts.get(definition.name) ?? 0) + 1);
  const standsAlone = ({ definition: { name, target } }: I): boolean =>
    counts.get(name) === 1 && !pinned.has(name!) && !nestedWorkOf(target as Target | undefined);

  const first = [...inSection('connectors'), ...tools.filter(standsAlone)];
  const last = inSection('imports', 'suites', 'schedules');
  const apart = new Set([...first, ...last]);
  const groups = [
    ...first.map((item) => [item]),
    items.filter((item) => !apart.has(item)),
    ...last.map((item) => [item]),
  ];

  const parts: I[][] = [];
  let room = 0;
  for (const group of groups.filter(({ length }) => length > 0)) {
    const bytes = Buffer.byteLength(stringifyJson(group.map(({ definition }) => definition)));
    if (bytes > room) {
      parts.push([]);
      room = partBytes;
    }
    parts.at(-1)!.push(...group);
    room -= bytes;
  }
  return parts;
}

/** More than the names that are pinned, which does no harm. */
function namesBesideVersion(value: Json): Json[] {
  if (Array.isArray(value)) return value.flatMap(namesBesideVersion);
  if (!isJsonObject(value)) return [];
  const members = Object.values(value);
  return [...(value.version === undefined ? [] : members), ...members.flatMap(namesBesideVersion)];
}
