import { type CallOrder, type EffectiveTool, hasCode } from '#contracts';
import { type Json, type JsonObject, mergeObjects, objectOf, stringifyJson, withoutKeys } from '#json';
import { fillText, type InsertBudget, systemScope } from '#placeholders';
import { checkValueAsync, dropOptionalNullsAsync, visibleParameters } from '#schema';
import {
  combine,
  credentialRedactor,
  derive,
  fillRestrictedText,
  hideEchoes,
  type Restricted,
} from '#visibility';
import { restrictVariables, visibleToModel } from '#visibility';
import type { Change } from './change';
import { beginGeneration } from './generations';
import { NOTES } from './model-notes';

/** Says a tool's `speech.during`. Calls that start together say the same words only once. */
export async function speakDuring(change: Change, order: CallOrder): Promise<void> {
  const { turn } = change.state;
  const during = order.tool?.speech?.during;
  if (!during || turn?.id !== order.turn_id || turn.type === 'completion') return;

  if (during.text !== undefined) {
    const text = (await filledSpeech(change, order, during.text))?.full;
    const isSaid = change.events.some((event) => event.name === 'speech' && event.data.text === text);
    if (text !== undefined && !isSaid) change.emit('speech', turn.id, { text });
  } else if (during.prompt !== undefined && !startsSpeech(change)) {
    const prompt = await filledSpeech(change, order, during.prompt);
    if (prompt === undefined) return;
    // A workflow's node can have hidden values in its arguments.
    const args = visibleToModel(hideEchoes(order.arguments, order.scope.hidden_values));
    const note = NOTES.speech(order.tool_name, stringifyJson(args), visibleToModel(prompt));
    beginGeneration(change, turn, {
      speech: { callId: order.id, instruction: change.payloads.store('text', note), model: turn.model },
    });
  }
}

function startsSpeech({ effects }: Change): boolean {
  return effects.some((effect) => effect.type === 'start_generation' && effect.generation.speech);
}

/** Gives nothing where the call will be refused, or where the words would be too large to say. */
async function filledSpeech(
  { now, speechBudget }: Change,
  { tool, scope, arguments: args }: CallOrder,
  template: string,
): Promise<Restricted<string> | undefined> {
  const given = tool && (await acceptedArguments(tool, args));
  if (!tool || !given) return undefined;
  const vars = restrictVariables(scope.variables, scope);
  const system = systemScope(scope.system, now);
  try {
    const defaults = derive(vars, (values) => visibleDefaults(tool, { vars: values, system }, speechBudget));
    const shown = hideEchoes(given, scope.hidden_values);
    const input = derive(
      combine([
        ['defaults', defaults],
        ['given', shown],
      ]),
      (both) => mergeObjects(both.defaults as JsonObject, both.given as JsonObject),
    );
    const filled = fillRestrictedText(
      template,
      combine([
        ['vars', vars],
        ['input', input],
        ['system', { full: system }],
      ]),
      speechBudget,
    );
    return derive(filled, credentialRedactor(scope.variables, scope).text);
  } catch (error) {
    if (hasCode(error, 'too_large')) return undefined;
    throw error;
  }
}

async function acceptedArguments(
  { parameters, inputs = {} }: EffectiveTool,
  args: JsonObject,
): Promise<JsonObject | undefined> {
  const schema = visibleParameters(parameters, inputs);
  const hidden = Object.keys(inputs).filter((name) => inputs[name]?.visible === false);
  const given = await dropOptionalNullsAsync(schema, withoutKeys(args, hidden));
  return (await checkValueAsync(schema, given)).length === 0 ? given : undefined;
}

function visibleDefaults(
  { inputs = {} }: EffectiveTool,
  scope: JsonObject,
  budget: InsertBudget,
): JsonObject {
  return objectOf(
    Object.entries(inputs).flatMap(([name, { visible, default: value }]): [string, Json][] => {
      if (visible === false || value === undefined) return [];
      return [[name, typeof value === 'string' ? fillText(value, scope, budget) : value]];
    }),
  );
}
