import { type TSchema, Type } from '@sinclair/typebox';
import { Closed, CreateTurn, DEFAULT_PIECE_BYTES, invalidField, type Operation } from '#contracts';
import { entriesOf, isJsonObject, type Json, mergeObjects, objectOf, withoutKeys } from '#json';
import { checkFieldCount } from '#schema';
import type { RawInput } from '../../requests/api-request';
import { fieldOf } from '../../requests/check-input';

/** An operation on a transport where the address, not the request, decides between one reply and a stream. */
export interface Procedure {
  operation: Operation;
  isStream: boolean;
  input: TSchema;
  /** A file's bytes come or go as a stream of messages. */
  streamsFile?: 'upload' | 'download';
}

const FILE_STREAM_SUMMARIES = {
  upload:
    'Store a file that comes in pieces. Of each message after the first, only `data` and `last` are read',
  download: "Read a file's bytes as a stream of pieces",
};

/** When a Node client cancels a call, the server first sees its stream end as if it were whole. */
const LAST = Type.Optional(
  Type.Boolean({ description: 'Set it on the last message. A stream that ends without it stores nothing' }),
);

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

/** For a transport with flow control, which can carry a file of any size. */
export function fileStreamsOf(operations: readonly Operation[]): Procedure[] {
  return operations
    .filter(({ binary }) => binary)
    .map((operation) => {
      const streamsFile = operation.binary === 'body' ? 'upload' : 'download';
      const flat = flatInputSchema(operation);
      const input = streamsFile === 'upload' ? Closed({ ...flat.properties, last: LAST }) : flat;
      return { operation, isStream: streamsFile === 'download', input, streamsFile };
    });
}

export function summaryOf({ operation, isStream, streamsFile }: Procedure): string {
  if (streamsFile) return FILE_STREAM_SUMMARIES[streamsFile];
  if (operation === CreateTurn && isStream)
    return `${operation.summary}, with the turn's events as they happen`;
  return operation.summary.replace('Server-sent events', 'Events').replace('`Last-Event-ID` or ', '');
}

export function inputOf({ operation, isStream, streamsFile }: Procedure, flat: Json = {}): RawInput {
  if (isJsonObject(flat)) checkFieldCount(flat);
  if (streamsFile === 'upload' && isJsonObject(flat))
    return splitInput(operation, withoutKeys(flat, ['last']));
  if (operation.binary === 'response' && !isStream && isJsonObject(flat))
    return splitInput(operation, mergeObjects({ length: DEFAULT_PIECE_BYTES }, flat));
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
