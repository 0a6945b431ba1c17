import { ToolbusError } from '#sdk/errors';

interface Parts {
  nodes?: readonly { id: string }[];
  states?: readonly { name: string }[];
}

const LABELS = new Map([
  ['max_steps', 'Most model replies in a turn'],
  ['max_repeats', 'Most repeats of a call in a turn'],
  ['time_zone', 'Time zone'],
  ['starting_state', 'The starting state'],
]);

/** Why a save failed, with labels and names where the API has fields and places in lists. */
export function refusalText(error: Error, sent: Parts): string {
  if (!(error instanceof ToolbusError) || error.errors.length === 0) return error.message;
  return error.errors
    .map(({ field, message }) => `${labelOf(field, sent)} ${message.replace(/\.?$/, '.')}`)
    .join(' ');
}

function labelOf(field: string, { nodes, states }: Parts): string {
  const [, list, index, inside] = /^(nodes|states)\[(\d+)\]\.?(.*)/.exec(field) ?? [];
  const name = list === 'nodes' ? nodes?.[Number(index)]?.id : states?.[Number(index)]?.name;
  if (name === undefined) return LABELS.get(field) ?? field;
  const part = `${list === 'nodes' ? 'node' : 'state'} "${name}"`;
  return inside ? `In the ${part}, ${inside}` : `The ${part}`;
}
