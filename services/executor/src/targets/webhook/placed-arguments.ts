import type { Placement, WebhookTarget } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, objectOf, ownValue } from '#json';
import type { InsertBudget } from '#placeholders';
import { UnsendableCall } from '../../calls/failures';
import { percentEncoded, styledPairs, styledText, verbatim } from './styles';

export interface PlacedArguments {
  /** Encoded, by the placeholder that they fill. */
  path: Map<string, string>;
  /** Encoded `name=value` pairs, as are `cookies`. */
  query: string[];
  cookies: string[];
  headers: [string, string][];
  /** The arguments that go where the method puts them. */
  rest: JsonObject;
}

export function placeArguments(
  { placements }: WebhookTarget,
  input: JsonObject,
  budget?: InsertBudget,
): PlacedArguments {
  const placed: PlacedArguments = { path: new Map(), query: [], cookies: [], headers: [], rest: input };
  if (!placements) return placed;
  const rest: [string, Json][] = [];
  for (const [argument, value] of entriesOf(input)) {
    const placement = ownValue(placements, argument);
    const name = placement?.name ?? argument;
    if (!placement || placement.in === 'body') rest.push([argument, value]);
    else if (placement.in === 'path') {
      placed.path.set(`input.${argument}`, styledText(name, value, placement, percentEncoded, budget));
    } else if (placement.in === 'header') {
      if (value !== null) placed.headers.push([name, styledText(name, value, placement, verbatim, budget)]);
    } else {
      const pairs = styledPairs(name, value, placement, percentEncoded, budget);
      if (isJsonObject(value)) checkTakesNoOtherName(pairs, argument, placements);
      const list = placement.in === 'query' ? placed.query : placed.cookies;
      for (const pair of pairs) list.push(pair.join('='));
    }
  }
  return { ...placed, rest: objectOf(rest) };
}

/** An exploded object chooses its own keys, and so could stand in for a hidden parameter. */
function checkTakesNoOtherName(
  pairs: [string, string][],
  argument: string,
  placements: Record<string, Placement>,
): void {
  const keys = new Set(pairs.map(([key]) => key));
  for (const [other, { name = other, in: place }] of Object.entries(placements)) {
    if (other === argument || place !== placements[argument]!.in || !keys.has(percentEncoded(name))) continue;
    throw new UnsendableCall('invalid_arguments', `${argument} must not have the key "${name}".`);
  }
}
