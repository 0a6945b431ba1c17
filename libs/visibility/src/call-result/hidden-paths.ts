import { editJson, type Json, type JsonEditor, JsonError, parseJsonInSteps, REMOVE } from '#json';
import { type Steps, stringifyJson } from '#json';
import { EVERY_ITEM, HIDDEN, parsePath, type PathStep } from '#placeholders';

export interface SplitValue {
  /** The value itself if nothing was taken out. */
  visible: Json;
  /** The JSON of each part that was taken out. */
  hidden: string[];
}

/** Takes the hidden paths out of a value. Where a path can be read in two ways, both are hidden. */
export function* splitByPaths(value: Json, paths: readonly string[] = []): Steps<SplitValue> {
  const hidden: string[] = [];
  const steps = paths.map(parsePath).filter((path) => path !== undefined);
  return { visible: steps.length > 0 ? yield* editJson(value, new PathHider(steps, hidden)) : value, hidden };
}

/** Holds what is left of the paths at one place in a value. Each step is worked out once, however many rows take it. */
class PathHider implements JsonEditor {
  private readonly firstSteps: Set<string>;
  private readonly firstKeys: Set<PathStep | undefined>;
  private readonly lastKeys: string[];
  private readonly children = new Map<string | number, JsonEditor | undefined>();

  constructor(
    private readonly paths: PathStep[][],
    private readonly hidden: string[],
  ) {
    this.firstSteps = new Set(paths.map(([step]) => String(step)));
    this.firstKeys = new Set(paths.map((path) => path.find(isKey)));
    this.lastKeys = paths.flatMap((path) => path.findLast(isKey) ?? []);
  }

  child(step: string | number): JsonEditor | undefined {
    if (typeof step === 'string') {
      const [firstPart] = step.includes('.') ? step.split('.', 1) : [step];
      return this.firstKeys.has(firstPart) ? this.childAt(step) : undefined;
    }
    // Items that no path names by position are all alike.
    return this.childAt(this.firstSteps.has(String(step)) ? step : -1);
  }

  /** JSON inside a string is hidden from too. */
  string(text: string): string | Steps<string> {
    const isNamed = (key: string): boolean => text.includes(`${key}"`) || text.includes(`${key}\\"`);
    return text.includes('"') && this.lastKeys.some(isNamed) ? this.hideInText(text) : text;
  }

  /** If the text cannot be read as JSON, all of it is hidden. */
  private *hideInText(text: string): Steps<string> {
    // A reply may hold very many such strings.
    yield;
    try {
      const value = yield* parseJsonInSteps(text);
      const visible = yield* editJson(value, this);
      return visible === value ? text : stringifyJson(visible);
    } catch (error) {
      if (!(error instanceof JsonError)) throw error;
      this.hidden.push(stringifyJson(text));
      return HIDDEN;
    }
  }

  private childAt(step: string | number): JsonEditor | undefined {
    if (!this.children.has(step)) this.children.set(step, this.newChild(step));
    return this.children.get(step);
  }

  private newChild(step: string | number): JsonEditor | undefined {
    const rests = this.paths
      .map((path) => (typeof step === 'string' ? restInMember(path, step) : restInItem(path, step)))
      .filter((rest) => rest !== undefined);
    if (rests.length === 0) return undefined;
    if (rests.every((rest) => rest.length > 0)) return new PathHider(rests, this.hidden);
    return {
      replace: (json) => {
        this.hidden.push(json);
        // An item is replaced, so that the others keep their positions.
        return typeof step === 'string' ? REMOVE : HIDDEN;
      },
    };
  }
}

function isKey(step: PathStep): step is string {
  return typeof step === 'string';
}

/** An endpoint may answer with a list where one object was expected, so a key looks into each item. */
function restInItem(path: PathStep[], index: number): PathStep[] | undefined {
  const step = path[0];
  if (step === EVERY_ITEM || step === index || step === String(index)) return path.slice(1);
  return typeof step === 'string' ? path : undefined;
}

/** A key may hold dots, and an endpoint may answer with one object where a list was expected. */
function restInMember(path: PathStep[], key: string): PathStep[] | undefined {
  const step = path[0];
  if (step === EVERY_ITEM || step === 0) return restInMember(path.slice(1), key);
  if (typeof step !== 'string' || !key.startsWith(step)) return undefined;
  const parts = key.split('.');
  return parts.every((part, index) => part === path[index]) ? path.slice(parts.length) : undefined;
}
