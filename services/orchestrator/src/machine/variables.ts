import { LIMITS, type Synthesis, type SystemContext, ToolbusError } from '#contracts';
import { entriesOf, type JsonObject, mergeObjects, objectOf, withoutKeys } from '#json';
import { hideKeys, type Restricted } from '#visibility';
import { jsonBytes } from './payloads';
import type { Conversation, ConversationState, Variables } from './state';

export const NO_VARIABLES: Variables = { values: {}, fromEdges: [], hidden: [], inherited: {} };

/** Each hand-off can add an agent's defaults. */
const INHERITED_BYTES = 4 * LIMITS.variablesBytes;

function fitsLimit(values: JsonObject): boolean {
  return jsonBytes(values) <= LIMITS.variablesBytes;
}

export function requireVariablesFit(values: JsonObject): void {
  if (fitsLimit(values)) return;
  const detail = `A conversation's variables may take ${LIMITS.variablesBytes} bytes as JSON. Send fewer or smaller ones.`;
  throw new ToolbusError('too_large', detail);
}

/** What `{vars.*}` reads: the conversation's own values over the agent's defaults. */
export function effectiveVariables(
  variables: Variables,
  agentVariables?: JsonObject,
): Restricted<JsonObject> {
  return hideKeys(mergeObjects(variables.inherited, agentVariables, variables.values), variables.hidden);
}

export function systemContext(
  { id, phone }: Pick<ConversationState, 'id' | 'phone'>,
  timeZone?: string,
): SystemContext {
  return { conversation_id: id, time_zone: timeZone, ...phone };
}

export async function setClientVariables(conversation: Conversation, values: JsonObject): Promise<void> {
  write(conversation, withTrustedValues(await read(conversation), values, []));
}

/** Gives false where the values do not fit. Their names are then unset, because an earlier value would be wrong. */
export async function captureVariables(conversation: Conversation, synthesis: Synthesis): Promise<boolean> {
  const names = Object.keys(synthesis.variables);
  if (names.length === 0) return true;
  const next = withTrustedValues(
    await read(conversation),
    synthesis.variables,
    synthesis.hidden_variables ?? [],
  );
  const fits = fitsLimit(next.values);
  write(conversation, fits ? next : { ...next, values: withoutKeys(next.values, names) });
  return fits;
}

/** For values that the model chose. Gives false, and sets nothing, where they do not fit. */
export async function setEdgeVariables(conversation: Conversation, chosen: JsonObject): Promise<boolean> {
  const variables = await read(conversation);
  const fromEdges = new Set(variables.fromEdges);
  const allowed = entriesOf(chosen).filter(
    ([name]) => !Object.hasOwn(variables.values, name) || fromEdges.has(name),
  );
  const values = mergeObjects(variables.values, objectOf(allowed));
  if (!fitsLimit(values)) return false;
  for (const [name] of allowed) fromEdges.add(name);
  write(conversation, { ...variables, values, fromEdges: [...fromEdges] });
  return true;
}

/** Keeps the defaults of an agent that hands the conversation on. Gives false where they do not fit. */
export async function inheritVariables(
  conversation: Conversation,
  defaults: JsonObject | undefined,
): Promise<boolean> {
  if (!defaults) return true;
  const variables = await read(conversation);
  const inherited = mergeObjects(variables.inherited, defaults);
  if (jsonBytes(inherited) > INHERITED_BYTES) return false;
  write(conversation, { ...variables, inherited });
  return true;
}

/** For values from the client or a tool, which no transition may overwrite afterwards. */
function withTrustedValues(variables: Variables, values: JsonObject, hidden: string[]): Variables {
  const isUntouched = (name: string): boolean => !Object.hasOwn(values, name);
  return {
    ...variables,
    values: mergeObjects(variables.values, values),
    fromEdges: variables.fromEdges.filter(isUntouched),
    hidden: [...variables.hidden.filter(isUntouched), ...hidden],
  };
}

function read({ state, payloads }: Conversation): Promise<Variables> {
  return payloads.read(state.variables);
}

function write({ state, payloads }: Conversation, variables: Variables): void {
  state.variables = payloads.store('variables', variables);
}
