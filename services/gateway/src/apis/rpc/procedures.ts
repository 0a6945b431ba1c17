import type { TSchema } from '@sinclair/typebox';
import { Closed, CreateTurn, invalidField, type Operation } from '#contracts';
import { entriesOf, isJsonObject, type Json, mergeObjects, objectOf } from '#json';
import { checkFieldCount } from '#schema';
import type { RawInput } from '../../requests/api-request';
import { fieldOf } from '../../requests/check-input';

/** An operation on a transport where the address, not the request, decides between one reply and a stream. */
export interface Procedure {
  operation: Operation;
  isStream: boolean;
  input: TSchema;
}

export function proceduresOf(operations: readonly Operation[]): Procedure[] {
  return operations.flatMap((operation) => {
    if (operation === CreateTurn) {
      const input = flatInputSchema(operation, 'stream');
      return [false, true].map((isStream) => ({ operation, isStream, input }));
    }
    const isStream = !operation.response && !operation.statuses.includes(204);
    return { operation, isStream, input: flatInputSchema(operation) };
  });
}

export function summaryOf({ operation, isStream }: Procedure): string {
  if (operation === CreateTurn && isStream)
    return `${operation.summary}, with the turn's events as they happen`;
  return operation.summary.replace('Server-sent events', 'Events').replace('`Last-Event-ID` or ', '');
}

export function inputOf({ operation, isStream }: Procedure, flat: Json = {}): RawInput {
  if (isJsonObject(flat)) checkFieldCount(flat);
  if (operation !== CreateTurn || !isJsonObject(flat)) return splitInput(operation, flat);
  if (isStream) return splitInput(operation, mergeObjects(flat, { stream: true }));
  if (flat.stream === true) throw invalidField('stream', 'needs the streaming form of turns.create');
  return splitInput(operation, flat);
}

/** What a transport with no URL takes: the path's and the query's values, then the body's, in one object. */
function flatInputSchema({ params, query, body }: Operation, without?: string): TSchema {
  const parts = [params, query, ...(body ? [body] : [])];
  const fields = parts
    .flatMap((part) => Object.entries((part.properties ?? {}) as Record<string, TSchema>))
    .filter(([name, field]) => !field.readOnly && name !== without);
  return Closed(Object.fromEntries(fields), { description: body?.description });
}

function splitInput({ params, query }: Operation, flat: Json = {}): RawInput {
  if (!isJsonObject(flat)) return { body: flat };
  const entries = entriesOf(flat);
  return {
    params: objectOf(entries.filter(([name]) => fieldOf(params, name))),
    query: objectOf(entries.filter(([name]) => fieldOf(query, name))),
    body: objectOf(entries.filter(([name]) => !fieldOf(params, name) && !fieldOf(query, name))),
  };
}
