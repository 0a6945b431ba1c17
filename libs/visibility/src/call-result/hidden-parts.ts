import { entriesOf, isJsonObject, type Json, jsonEquals, ownValue } from '#json';

const MAX_PARTS = 256;
const PLAIN_KEY = /^[^.[\]]+$/;

/** The paths at which a variable differs from its visible copy. Gives none where it must be hidden whole. */
export function hiddenPartsOf(name: string, full: Json | undefined, visible: Json | undefined): string[] {
  const root = `vars.${name}`;
  const paths = new Set<string>();
  const visit = (path: string, part: Json | undefined, seen: Json | undefined): void => {
    if (paths.size > MAX_PARTS) return;
    if (Array.isArray(part) && Array.isArray(seen))
      part.forEach((item, at) => visit(`${path}[]`, item, seen[at]));
    else if (
      isJsonObject(part) &&
      isJsonObject(seen) &&
      Object.keys(part).every((key) => PLAIN_KEY.test(key))
    )
      for (const [key, member] of entriesOf(part)) visit(`${path}.${key}`, member, ownValue(seen, key));
    else if (!jsonEquals(part, seen)) paths.add(path);
  };
  if (PLAIN_KEY.test(name)) visit(root, full, visible);
  return paths.has(root) || paths.size > MAX_PARTS ? [] : [...paths];
}
