import { LIMITS, type Synthesis, type SystemContext, ToolbusError } from '#contracts';
import type { VariableMarks, VariableRestrictions } from '#contracts';
import { entriesOf, jsonEquals, type JsonObject, mergeObjects, objectOf, withoutKeys } from '#json';
import type { Redactor } from '#placeholders';
import {
  credentialRedactor,
  type Restricted,
  restrictVariables,
  variableNameOf,
  withMarks,
} from '#visibility';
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
export function valuesOf(variables: Variables, agentVariables?: JsonObject): JsonObject {
  return mergeObjects(variables.inherited, agentVariables, variables.values);
}

export function effectiveVariables(
  variables: Variables,
  agentVariables?: JsonObject,
): Restricted<JsonObject> {
  return restrictVariables(valuesOf(variables, agentVariables), restrictionsOf(variables));
}

export function restrictionsOf({
  hidden,
  hiddenParts,
  shown = [],
  fromEdges,
  marks,
}: Variables): VariableRestrictions {
  return {
    hidden_variables: unlessEmpty(hidden),
    hidden_parts: unlessEmpty(hiddenParts),
    shown_variables: unlessEmpty([...shown, ...fromEdges]),
    hidden_inputs: marks?.hidden_inputs,
    credentials: marks?.credentials,
  };
}

/** The variables that a conversation opens with. Nested work gets those of its call, as restricted as they were. */
export function initialVariables(values: JsonObject, restrictions: VariableRestrictions): Variables {
  const { hidden_variables = [], hidden_parts, shown_variables, hidden_inputs, credentials } = restrictions;
  const marks = (hidden_inputs ?? credentials) && { hidden_inputs, credentials };
  return {
    ...NO_VARIABLES,
    values,
    hidden: hidden_variables,
    hiddenParts: hidden_parts,
    shown: shown_variables,
    marks,
  };
}

/** Takes the credentials out of what a user or a client is shown. */
export function redactorOf(variables: Variables, agentVariables?: JsonObject): Redactor {
  return credentialRedactor(valuesOf(variables, agentVariables), variables.marks ?? {});
}

/** To be called for each setup before anything runs on it. */
export async function markVariables(
  conversation: Conversation,
  added: VariableMarks | undefined,
): Promise<void> {
  if (!added) return;
  const variables = await read(conversation);
  const marks = withMarks(variables.marks ?? {}, added);
  if (!jsonEquals(marks, variables.marks)) write(conversation, { ...variables, marks });
}

export function systemContext(
  { id, context, phone }: Pick<ConversationState, 'id' | 'context' | 'phone'>,
  timeZone?: string,
): SystemContext {
  return { conversation_id: id, user: context.user, time_zone: timeZone, now: context.test?.now, ...phone };
}

export async function setClientVariables(conversation: Conversation, values: JsonObject): Promise<void> {
  write(conversation, withTrustedValues(await read(conversation), values));
}

/** Gives false where the values do not fit. Their names are then unset, because an earlier value would be wrong. */
export async function captureVariables(conversation: Conversation, synthesis: Synthesis): Promise<boolean> {
  const names = Object.keys(synthesis.variables);
  if (names.length === 0) return true;
  const { hidden_variables: hidden = [], hidden_parts: hiddenParts } = synthesis;
  const shown = names.filter((name) => !hidden.includes(name));
  const next = withTrustedValues(await read(conversation), synthesis.variables, {
    hidden,
    hiddenParts,
    shown,
  });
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
function withTrustedValues(
  variables: Variables,
  values: JsonObject,
  { hidden = [], hiddenParts = [], shown = [] }: Partial<Variables> = {},
): Variables {
  const isUntouched = (name = ''): boolean => !Object.hasOwn(values, name);
  return {
    ...variables,
    values: mergeObjects(variables.values, values),
    fromEdges: variables.fromEdges.filter(isUntouched),
    hidden: [...variables.hidden.filter(isUntouched), ...hidden],
    hiddenParts: unlessEmpty([
      ...(variables.hiddenParts ?? []).filter((path) => isUntouched(variableNameOf(path))),
      ...hiddenParts,
    ]),
    shown: unlessEmpty([...(variables.shown ?? []).filter(isUntouched), ...shown]),
  };
}

function unlessEmpty(names: string[] = []): string[] | undefined {
  return names.length > 0 ? names : undefined;
}

function read({ state, payloads }: Conversation): Promise<Variables> {
  return payloads.read(state.variables);
}

function write({ state, payloads }: Conversation, variables: Variables): void {
  state.variables = payloads.store('variables', variables);
}
