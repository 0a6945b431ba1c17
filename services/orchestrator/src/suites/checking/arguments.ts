import { entriesOf, jsonEquals, type JsonObject, ownValue } from '#json';

/** The names of the listed arguments that a call does not have. A call drops a null, so absent equals null. */
export function differingArguments(listed: JsonObject | undefined, actual: JsonObject): string[] {
  return entriesOf(listed ?? {}).flatMap(([name, value]) =>
    jsonEquals(value, ownValue(actual, name) ?? null) ? [] : [name],
  );
}

export function matchesCall(
  listed: { tool: string; arguments?: JsonObject },
  call: { tool: string; arguments: JsonObject },
): boolean {
  return listed.tool === call.tool && differingArguments(listed.arguments, call.arguments).length === 0;
}
