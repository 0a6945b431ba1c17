import type { EffectiveTool } from '#contracts';
import { type Json, type JsonObject, mergeObjects, objectOf, stringifyJson, withoutKeys } from '#json';
import { fillText, systemScope } from '#placeholders';
import { checkValue, dropOptionalNulls, visibleParameters } from '#schema';
import type { Change } from './change';
import { beginGeneration } from './generations';
import { NOTES } from './model-notes';
import type { ConversationState, OpenCall, Slot } from './state';

/** Says a tool's `speech.during`. Calls that start together say the same words only once. */
export function speakDuring(change: Change, { order }: OpenCall): void {
  const { turn } = change.state;
  const { tool } = order;
  const during = tool?.speech?.during;
  if (!during || turn?.id !== order.turn_id || turn.chat) return;
  const given = acceptedArguments(tool, order.arguments);
  if (!given) return;
  const known = { vars: order.scope.variables, system: systemScope(order.scope.system, change.now) };
  const scope = { ...known, input: mergeObjects(visibleDefaults(tool, known), given) };

  if (during.text !== undefined) {
    const text = fillText(during.text, scope);
    const isSaid = change.events.some((event) => event.name === 'speech' && event.data.text === text);
    if (!isSaid) change.emit('speech', turn.id, { text });
  } else if (during.prompt !== undefined && !change.begunGenerations.some(({ speech }) => speech)) {
    const prompt = fillText(during.prompt, scope);
    const instruction = NOTES.speech(order.tool_name, stringifyJson(order.arguments), prompt);
    beginGeneration(change, turn, { speech: { callId: order.id, instruction } });
  }
}

/** A call that ends the conversation succeeds at once, and no answer follows that could replace its speech. */
export function awaitsLastWords({ generations }: ConversationState, step: Slot[]): boolean {
  const endings = step.filter(({ result }) => result?.consequence.type === 'ending');
  return generations.some(({ speech }) => endings.some(({ callId }) => callId === speech?.callId));
}

/** Nothing where the call will be refused for them, as the user would hear of work that does not start. */
function acceptedArguments(
  { parameters, inputs = {} }: EffectiveTool,
  args: JsonObject,
): JsonObject | undefined {
  const schema = visibleParameters(parameters, inputs);
  const hidden = Object.keys(inputs).filter((name) => inputs[name]?.visible === false);
  const given = dropOptionalNulls(schema, withoutKeys(args, hidden));
  return checkValue(schema, given).length === 0 ? given : undefined;
}

function visibleDefaults({ inputs = {} }: EffectiveTool, scope: JsonObject): JsonObject {
  return objectOf(
    Object.entries(inputs).flatMap(([name, { visible, default: value }]): [string, Json][] => {
      if (visible === false || value === undefined) return [];
      return [[name, typeof value === 'string' ? fillText(value, scope) : value]];
    }),
  );
}
