import type { CallRecord, HiddenValue } from '#contracts';
import { type JsonObject, ownValue } from '#json';
import { placeholdersIn, valueAt } from '#placeholders';
import { splitOutput } from './hidden-paths';

export function hiddenInputNames({ inputs = {} }: CallRecord): string[] {
  return Object.keys(inputs).filter((name) => inputs[name]?.visible === false);
}

/** The paths, such as `vars.account`, that hidden inputs are filled from. */
function hiddenInputSources(record: CallRecord): string[] {
  const defaults = hiddenInputNames(record).map((name) => record.inputs?.[name]?.default ?? null);
  return placeholdersIn(defaults);
}

/** Each hidden input as it was sent, and each value that went into one. */
export function hiddenInputValues(record: CallRecord, scope: JsonObject): HiddenValue[] {
  const sent = hiddenInputNames(record).map((name) => ({
    name,
    value: ownValue(record.call.arguments, name),
  }));
  const sources = hiddenInputSources(record).map((path) => ({ value: valueAt(scope, path) }));
  return [...sent, ...sources].filter((each): each is HiddenValue => each.value !== undefined);
}

/** The variables, or system values, that no hidden input is filled from. */
export function withoutSources(record: CallRecord, root: 'vars' | 'system', values: JsonObject): JsonObject {
  const sources = hiddenInputSources(record).filter((path) => path.startsWith(`${root}.`));
  const paths = sources.map((path) => path.slice(root.length + 1));
  return splitOutput(values, paths).visible as JsonObject;
}
