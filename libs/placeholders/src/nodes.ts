import { DateTime } from 'luxon';
import { LIMITS, type WorkflowNode } from '#contracts';
import type { Json } from '#json';
import { nodeIdsIn, placeholdersIn } from './placeholder';

const ITEM_PATH = /^(?:item(?:$|[.[])|index$)/;
const TIME_WITH_OFFSET = /^\d{4}-\d\d-\d\dT\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

/** Each part of a node in which placeholders are filled, by its field. */
export function templatesOf(node: WorkflowNode): Record<string, Json> {
  return {
    arguments: node.arguments ?? null,
    prompt: node.prompt ?? null,
    'when.value': node.when?.value ?? null,
    for_each: node.for_each ?? null,
    'wait.ms': node.wait?.ms ?? null,
    'wait.until': node.wait?.until ?? null,
  };
}

/** The nodes that a workflow's node waits for: those that it names, and those that it lists. */
export function needsOf(node: WorkflowNode): string[] {
  return [...new Set([...nodeIdsIn(templatesOf(node)), ...(node.needs ?? [])])];
}

/** Whether it names `{item}`, a part of it or `{index}`. Only the scope of a loop's item has them. */
export function readsItem(template: Json): boolean {
  return placeholdersIn(template).some((path) => ITEM_PATH.test(path));
}

/** A wait's `ms`, if it is a whole number within the limit, or the digits of one. */
export function parseWaitMs(value: Json | undefined): number | undefined {
  const ms = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return typeof ms === 'number' && Number.isInteger(ms) && ms >= 0 && ms <= LIMITS.waitMs ? ms : undefined;
}

/** A wait's `until`, if it is a time that exists and has its offset. */
export function parseWaitUntil(value: Json | undefined): Date | undefined {
  const text = typeof value === 'string' ? value.replace(' ', 'T').toUpperCase() : '';
  const time = TIME_WITH_OFFSET.test(text) ? DateTime.fromISO(text) : undefined;
  return time?.isValid ? time.toJSDate() : undefined;
}
