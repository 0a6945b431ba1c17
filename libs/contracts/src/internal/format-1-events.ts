// Events of format 1 can outlast an upgrade, in the stream or as dead letters.
import type { Json, JsonObject } from '#json';

type Fields = Record<string, Json | undefined>;

export function upgradeCallRecord(event: JsonObject): object {
  if ('scope' in event) return event;
  const { variables, hidden_variables, hidden_values, system, ...rest }: Fields = event;
  return { ...rest, scope: { variables, hidden_variables, hidden_values, system } };
}

export function upgradeCallOrder(event: JsonObject): object {
  if ('context' in event) return event;
  const { tenant_id, limits, terms, ...rest } = upgradeCallRecord(event) as Fields;
  return { ...rest, context: { tenant_id, limits, billing: terms } };
}
