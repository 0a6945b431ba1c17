import { type Json, type JsonObject, memberAt, objectOf } from '#json';
import { parsePath, type PathStep, placeholdersIn } from '#placeholders';

/** As much of a scope as a template reads. Its placeholders give the same in both. */
export function namedParts(template: Json, scope: JsonObject): JsonObject {
  const paths = placeholdersIn(template).map(parsePath);
  return partsAt(
    scope,
    paths.filter((steps) => steps !== undefined),
  ) as JsonObject;
}

function partsAt(value: Json, paths: PathStep[][]): Json {
  if (paths.some((steps) => steps.length === 0)) return value;
  const byStep = new Map<string | number, PathStep[][]>();
  for (const [step, ...rest] of paths as [string | number, ...PathStep[]][]) {
    if (!byStep.get(step)?.push(rest)) byStep.set(step, [rest]);
  }
  const members = [...byStep].flatMap(([step, below]): [string | number, Json][] => {
    const member = memberAt(value, step);
    return member === undefined ? [] : [[step, partsAt(member, below)]];
  });
  if (!Array.isArray(value)) return objectOf(members as [string, Json][]);
  const byIndex = new Map(members as [number, Json][]);
  return Array.from(
    { length: Math.max(-1, ...byIndex.keys()) + 1 },
    (_, index) => byIndex.get(index) ?? null,
  );
}
