import { ToolbusError } from '#sdk/errors';

interface Parts {
  nodes?: readonly { id: string }[];
  states?: readonly { name: string }[];
  cases?: readonly { name: string }[];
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

function labelOf(field: string, { nodes, states, cases }: Parts): string {
  const [, noun, index, inside] = /^(node|state|case)s\[(\d+)\]\.?(.*)/.exec(field) ?? [];
  const name =
    noun === 'node' ? nodes?.[Number(index)]?.id : (noun === 'state' ? states : cases)?.[Number(index)]?.name;
  if (name === undefined) return LABELS.get(field) ?? field;
  const part = `${noun} "${name}"`;
  if (!inside) return `The ${part}`;
  return `In the ${part}, ${noun === 'case' ? placeInCase(inside) : inside}`;
}

/** `turns[0].expect.calls[1].tool` gives "turn 1, call 2, tool", as a case's form counts from 1. */
function placeInCase(path: string): string {
  return path
    .replace('expect.', '')
    .replace(/(turn|call|result|message)s\[(\d+)\]\.?/g, (_, noun, index) => `${noun} ${Number(index) + 1}, `)
    .replace(/, $/, '');
}
