import { type CallOrder, type EffectiveTool, hasCode } from '#contracts';
import { type Json, type JsonObject, mergeObjects, objectOf, stringifyJson, withoutKeys } from '#json';
import { fillText, type InsertBudget, systemScope } from '#placeholders';
import { checkValueAsync, dropOptionalNullsAsync, visibleParameters } from '#schema';
import type { Change } from './change';
import { beginGeneration } from './generations';
import { NOTES } from './model-notes';

/** Says a tool's `speech.during`. Calls that start together say the same words only once. */
export async function speakDuring(change: Change, order: CallOrder): Promise<void> {
  const { turn } = change.state;
  const during = order.tool?.speech?.during;
  if (!during || turn?.id !== order.turn_id || turn.type === 'completion') return;

  if (during.text !== undefined) {
    const text = await filledSpeech(change, order, during.text);
    const isSaid = change.events.some((event) => event.name === 'speech' && event.data.text === text);
    if (text !== undefined && !isSaid) change.emit('speech', turn.id, { text });
  } else if (during.prompt !== undefined && !startsSpeech(change)) {
    const prompt = await filledSpeech(change, order, during.prompt);
    if (prompt === undefined) return;
    const note = NOTES.speech(order.tool_name, stringifyJson(order.arguments), prompt);
    beginGeneration(change, turn, {
      speech: { callId: order.id, instruction: change.payloads.store('text', note) },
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
): Promise<string | undefined> {
  const given = tool && (await acceptedArguments(tool, args));
  if (!tool || !given) return undefined;
  const known = { vars: scope.variables, system: systemScope(scope.system, now) };
  try {
    const input = mergeObjects(visibleDefaults(tool, known, speechBudget), given);
    return fillText(template, { ...known, input }, speechBudget);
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
