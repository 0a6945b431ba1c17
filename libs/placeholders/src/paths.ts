import { type Json, memberAt } from '#json';

/** `[]` in a path. */
export const EVERY_ITEM = Symbol('every item');
export type PathStep = string | number | typeof EVERY_ITEM;

const STEP = /\.([^.[\]]+)|\[(\d*)\]/y;

/** The steps of `a.b[0]` or `[].c`; nothing if it is not a path. */
export function parsePath(path: string): PathStep[] | undefined {
  const text = path.startsWith('[') ? path : `.${path}`;
  const steps: PathStep[] = [];
  for (STEP.lastIndex = 0; STEP.lastIndex < text.length;) {
    const match = STEP.exec(text);
    if (!match) return undefined;
    steps.push(match[1] ?? (match[2] ? Number(match[2]) : EVERY_ITEM));
  }
  return steps;
}

/** A path such as `hours[].raw`, which may name many values. */
export function isOutputPath(path: string): boolean {
  return parsePath(path) !== undefined;
}

/** The value at a path. `[]` gives the list of what the rest of the path finds in each item. */
export function valueAt(value: Json, path: string): Json | undefined {
  const steps = parsePath(path);
  return steps && follow(value, steps, 0);
}

function follow(value: Json | undefined, steps: PathStep[], at: number): Json | undefined {
  const step = steps[at];
  if (step === undefined || value === undefined) return value;
  if (step !== EVERY_ITEM) return follow(memberAt(value, step), steps, at + 1);
  if (!Array.isArray(value)) return undefined;
  return value.map((item) => follow(item, steps, at + 1)).filter((found) => found !== undefined);
}
