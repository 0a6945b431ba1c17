import type { BuiltinName, ToolInput } from '#contracts';
import { type Json, type JsonObject, objectOf } from '#json';
import type { Source } from './source';
import { isVariableName } from './variables';

function builtin(name: BuiltinName, config?: JsonObject): ToolInput {
  return { target: { type: 'builtin', name, config } };
}

export function endCall(): ToolInput {
  return builtin('end_call');
}

export function transferCall({ part, state, variables }: Source): ToolInput | undefined {
  const destination = part.part('transfer_destination');
  if (destination.choice('type', ['predefined', 'inferred']) === 'inferred') {
    part.report('', 'It is left out: a model cannot choose the number. Add a transfer tool for each number.');
    return undefined;
  }
  // Older configurations have the number on the tool itself.
  const holder = part.text('number') ? part : destination;
  const place = { part: holder, key: 'number', state, mustBeSet: true };
  const number = variables.translate(holder.requiredText('number'), place);
  destination.reportUnread({ extension: 'No extension is dialled.' });

  const option = part.part('transfer_option');
  if ((option.text('type') ?? 'cold_transfer') === 'cold_transfer') option.reportUnread();
  else option.report('', 'The transfer is a cold one: nobody is briefed, and the agent does not come back.');
  return builtin('transfer_call', { number });
}

export function calTool(name: BuiltinName, { part, state, variables }: Source): ToolInput {
  const translated = (key: string): string =>
    variables.translate(part.requiredText(key), { part, key, state, mustBeSet: true });
  const eventType = part.value('event_type_id');
  return builtin(name, {
    api_key: translated('cal_api_key'),
    event_type_id: typeof eventType === 'number' ? eventType : translated('event_type_id'),
    ...(part.text('timezone') && { time_zone: translated('timezone') }),
  });
}

export function extractVariables({ part, state, variables }: Source): ToolInput {
  const seen = new Set<string>();
  const properties = part.parts('variables').flatMap((variable): [string, Json][] => {
    const name = variable.requiredText('name');
    if (!isVariableName(name)) {
      variable.report('', 'It is left out: a variable\'s name may hold only letters, digits, "_" and "-".');
      return [];
    }
    if (seen.has(name)) variable.report('name', 'It replaces an earlier variable of this name.');
    seen.add(name);
    const type = variable.text('type')?.toLowerCase() ?? 'string';
    const description = variables.textAt(variable, 'description', state);
    const examples = variable.value('examples');
    const kind: JsonObject =
      type === 'enum' ? { type: 'string', enum: variable.value('choices') ?? [] } : { type };
    variable.reportUnread();
    return [[name, { ...kind, ...(description && { description }), ...(examples && { examples }) }]];
  });
  return {
    ...builtin('set_variables'),
    parameters: { type: 'object', properties: objectOf(properties) },
    outputs: { variables: Object.fromEntries(properties.map(([name]) => [name, name])) },
  };
}
