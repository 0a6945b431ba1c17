import { type EffectiveTool, LIMITS } from '#contracts';
import { entriesOf, type Json, type JsonObject, mergeObjects, objectOf } from '#json';
import {
  connectionNamesIn,
  fillStrictJson,
  InsertBudget,
  MissingVariable,
  REDACTED,
  secretNamesIn,
  systemScope,
} from '#placeholders';
import { dropOptionalNullsAsync, visibleParameters } from '#schema';
import type { CallSpec } from '../calls/stored-call';

/** One call's budget for placeholders. Its defaults are filled at admission and its request at each attempt. */
export class CallInsertBudget extends InsertBudget {
  constructor(public spentBytes = 0) {
    super(LIMITS.insertsBytes - spentBytes);
  }

  override spend(text: string): void {
    super.spend(text);
    this.spentBytes += Buffer.byteLength(text);
  }
}

export function scopeOf({ scope: { variables, system }, orderedAt }: CallSpec): JsonObject {
  return { vars: variables, system: systemScope(system, new Date(orderedAt)) };
}

export function hiddenNames({ inputs = {} }: EffectiveTool): string[] {
  return Object.keys(inputs).filter((name) => inputs[name]?.visible === false);
}

function defaultsOf({ inputs = {} }: EffectiveTool, hidden: boolean): [string, Json][] {
  return Object.entries(inputs).flatMap(([name, input]): [string, Json][] =>
    input.default !== undefined && (input.visible === false) === hidden ? [[name, input.default]] : [],
  );
}

export function secretInputNames(tool: EffectiveTool): string[] {
  return defaultsOf(tool, true).flatMap(([, template]) => secretNamesIn(template));
}

/** The connectors whose tokens an attempt needs. */
export function connectorsOf(tool: EffectiveTool): string[] {
  return connectionNamesIn([tool.target ?? null, ...defaultsOf(tool, true).map(([, template]) => template)]);
}

/** The hidden inputs that hold a token. */
export function tokenInputNames(tool: EffectiveTool): string[] {
  return defaultsOf(tool, true)
    .filter(namesConnection)
    .map(([name]) => name);
}

/** The hidden inputs that hold a secret or a token. */
export function secretBearingNames(tool: EffectiveTool): string[] {
  return defaultsOf(tool, true)
    .filter(namesSecret)
    .map(([name]) => name);
}

export function redactedSecrets(names: string[]): JsonObject {
  return objectOf(names.map((name) => [name, REDACTED]));
}

/** The part of a scope that stands in for tokens before an attempt. Empty for a tool that needs none. */
export function redactedTokens(tool: EffectiveTool): { connections?: Record<string, string> } {
  const names = connectorsOf(tool);
  return names.length > 0 ? { connections: Object.fromEntries(names.map((name) => [name, REDACTED])) } : {};
}

function namesConnection([, template]: [string, Json]): boolean {
  return connectionNamesIn(template).length > 0;
}

function namesSecret(entry: [string, Json]): boolean {
  return secretNamesIn(entry[1]).length > 0 || namesConnection(entry);
}

function filled(defaults: [string, Json][], scope: JsonObject, budget: InsertBudget): JsonObject {
  return objectOf(defaults.map(([name, template]) => [name, fillStrictJson(template, scope, budget)]));
}

/** Where its variable is unset, a visible parameter has no default: the caller can still give it. */
function visibleDefault(entry: [string, Json], scope: JsonObject, budget: InsertBudget): JsonObject {
  try {
    return filled([entry], scope, budget);
  } catch (error) {
    if (error instanceof MissingVariable) return {};
    throw error;
  }
}

/** The arguments as they are stored and shown, with `[redacted]` for each secret and token. Throws `MissingVariable`. */
export async function finalArguments(
  tool: EffectiveTool,
  given: JsonObject,
  scope: JsonObject,
  budget: InsertBudget,
): Promise<JsonObject> {
  if (!tool.inputs) return dropOptionalNullsAsync(tool.parameters, given);
  const hidden = hiddenNames(tool);
  const visible = objectOf(entriesOf(given).filter(([name]) => !hidden.includes(name)));
  const sent = await dropOptionalNullsAsync(visibleParameters(tool.parameters, tool.inputs), visible);
  const missing = defaultsOf(tool, false).filter(([name]) => !Object.hasOwn(sent, name));
  const secrets = redactedSecrets(secretInputNames(tool));
  const redactedScope = { ...scope, secrets, ...redactedTokens(tool) };
  // Defaults with secrets are filled again for the request, and count against the call's budget then.
  const redactedBudget = new InsertBudget();
  return mergeObjects(
    sent,
    ...missing.map((entry) => visibleDefault(entry, scope, budget)),
    ...defaultsOf(tool, true).map((entry) =>
      filled([entry], redactedScope, namesSecret(entry) ? redactedBudget : budget),
    ),
  );
}

/** The arguments as they are sent. Defaults are filled anew, so no stored value is ever read as a placeholder. */
export function withSecretInputs(
  tool: EffectiveTool,
  stored: JsonObject,
  scope: JsonObject,
  budget: InsertBudget,
): JsonObject {
  const secretDefaults = defaultsOf(tool, true).filter(namesSecret);
  return secretDefaults.length > 0 ? mergeObjects(stored, filled(secretDefaults, scope, budget)) : stored;
}
