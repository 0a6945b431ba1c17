import { type Failure, LIMITS } from '#contracts';
import { isJsonNumber, type Json, jsonEquals, type JsonObject, memberCount } from '#json';
import { solePlaceholder, templatesOf, valueAt } from '#placeholders';
import { derive, loopItems, type Restricted } from '#visibility';
import type { Change } from '../../change';
import type { ListEntry } from '../../state';
import { type OpenRun, type PlannedNode, readFixedScope } from '../open-run';
import { hasRoomToList } from './listed-calls';
import { newLoop } from './loop-list';
import { namedParts } from './named-parts';

/** Stores the list, unless it is an earlier run's. Gives the reason where the loop cannot start. */
export async function startLoop(
  change: Change,
  open: OpenRun,
  { definition, state }: PlannedNode,
  forEach: string,
  scope: Restricted<JsonObject>,
): Promise<Failure | undefined> {
  const { payloads } = change;
  if (!state.loop) {
    const refusal = listRefusal(forEach, valueAt(scope.full, solePlaceholder(forEach) ?? ''));
    if (refusal) return refusal;
    state.loop = newLoop(payloads, entriesOf(loopItems(forEach, scope) as Restricted<Json[]>));
  }
  // An item then reads neither the input nor an output, which may hold the whole list.
  const template = templatesOf({ ...definition, for_each: undefined });
  const named = derive(await readFixedScope(change, open, template), (values) =>
    namedParts(template, values),
  );
  state.loop.scope = payloads.store('restricted', named);
  state.loop.isListed = hasRoomToList(open.run, state.loop);
  state.status = 'running';
  return undefined;
}

function listRefusal(forEach: string, value: Json | undefined): Failure | undefined {
  if (value === undefined)
    return { code: 'missing_variable', message: `for_each needs a list, and ${forEach} is not set.` };
  if (!Array.isArray(value))
    return {
      code: 'invalid_arguments',
      message: `for_each needs a list, and ${forEach} is ${kindOf(value)}.`,
    };
  const count = memberCount(value);
  if (count <= LIMITS.itemsPerLoop) return undefined;
  const message = `A loop may have ${LIMITS.itemsPerLoop} items, and ${forEach} has ${count}. None was sent.`;
  return { code: 'too_large', message };
}

/** The value itself may be hidden from models. */
function kindOf(value: Json): string {
  if (value === null) return 'null';
  if (isJsonNumber(value)) return 'a number';
  return typeof value === 'object' ? 'an object' : `a ${typeof value}`;
}

function entriesOf({ full, visible }: Restricted<Json[]>): ListEntry[] {
  return full.map((item, index) => {
    const isPartlyHidden = visible && !jsonEquals(item, visible[index]);
    return { item: { full: item, visible: isPartlyHidden ? visible[index] : undefined } };
  });
}
