import { ToolbusError, type ToolInput } from '#contracts';
import { isJsonObject, type Json, jsonEquals, objectOf, ownValue } from '#json';
import { redactLiteral } from '../../definitions/credentials';
import { DEFINITION_FORMAT } from '../../definitions/definition-format';
import { checkShape } from '../../definitions/field-checks';
import { normaliseAsync } from '../../definitions/normalise-async';
import type { ToolBody } from '../../tools/tool-body';
import { toolKind } from '../../tools/tool-kind';
import { placeOf } from '../rules/argument-names';

/** Where a bundle could not say what the parameters or the target were, the tool's own are the best guess. */
export function lastGenerated({ parameters, target }: ToolBody, generated: string): ToolBody {
  return { parameters, target, ...DEFINITION_FORMAT.read(generated) };
}

/** The tool that the source now gives, with the user's edits. `was` and `is` are what the import generated. */
export async function withUserEdits(
  name: string,
  stored: ToolBody,
  was: string,
  is: string,
  notes: string[],
): Promise<ToolBody> {
  const [base, next] = [DEFINITION_FORMAT.read(was) as ToolBody, DEFINITION_FORMAT.read(is) as ToolBody];
  if (jsonEquals(stored as Json, base as Json)) return next;

  const before = lastGenerated(stored, was);
  const current = toolKind.mapCredentials(stored, redactLiteral);
  const kept: string[] = [];
  const merged = keepEdits({ base: base as Json, current: current as Json, next: next as Json }, kept);
  notes.push(...kept.map((path) => `The source or a rule has changed ${path}, and your edit of it is kept.`));
  try {
    checkShape(toolKind.operations.save.body!, merged, 'tool');
    const body = (await normaliseAsync(toolKind, merged as ToolInput, name)) as ToolBody;
    const moved = Object.keys(current.inputs ?? {}).find(
      (input) => ownValue(body.inputs, input) && placeOf(before, input) !== placeOf(next, input),
    );
    if (moved === undefined) return body;
    throw new ToolbusError('conflict', `inputs.${moved} would apply to another part of the request`);
  } catch (error) {
    if (!(error instanceof ToolbusError)) throw error;
    throw new ToolbusError(
      'conflict',
      `Your settings of the tool "${name}" no longer fit its source: ${error.message}. Change them, or exclude the operation.`,
    );
  }
}

/** Lists in which each item is a setting of its own. */
const SETS = ['tags', 'outputs.hidden'];
/** Removing one of these removes the settings that it held, and not those that a rule adds later. */
const GROUPS = ['inputs', 'outputs'];

type Value = Json | undefined;

interface Versions {
  /** What the import made last time. */
  base: Value;
  /** The tool as it is now, with the user's edits. */
  current: Value;
  /** What the import makes now. */
  next: Value;
}

function isSame(a: Value, b: Value): boolean {
  return a === undefined || b === undefined ? a === b : jsonEquals(a, b);
}

function mergeSets({ base = [], current = [], next = [] }: Versions): Value {
  const [was, mine, theirs] = [base, current, next] as [Json[], Json[], Json[]];
  const merged = [...new Set([...mine, ...theirs])].filter(
    (item) => !was.includes(item) || (mine.includes(item) && theirs.includes(item)),
  );
  return merged.length > 0 ? merged : undefined;
}

/** A three-way merge. Where both sides changed one value the user's stays, and its path goes into `kept`. */
function keepEdits({ base, current, next }: Versions, kept: string[], path = ''): Value {
  if (isSame(current, base) || isSame(current, next)) return next;
  if (isSame(next, base)) return current;
  if (SETS.includes(path)) return mergeSets({ base, current, next });
  if (GROUPS.includes(path)) [current, next] = [current ?? {}, next ?? {}];
  const isOtherTarget =
    path === 'target' && isJsonObject(current) && isJsonObject(next) && current.type !== next.type;
  if (!isJsonObject(current) || !isJsonObject(next) || isOtherTarget) {
    kept.push(path);
    return current;
  }
  const before = isJsonObject(base) ? base : {};
  return objectOf(
    [...new Set([...Object.keys(next), ...Object.keys(current)])].flatMap((key): [string, Json][] => {
      const versions = {
        base: ownValue(before, key),
        current: ownValue(current, key),
        next: ownValue(next, key),
      };
      const value = keepEdits(versions, kept, path ? `${path}.${key}` : key);
      return value === undefined ? [] : [[key, value]];
    }),
  );
}
