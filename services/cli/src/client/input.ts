import { isUtf8 } from 'node:buffer';
import { readFile } from 'node:fs/promises';
import { buffer } from 'node:stream/consumers';
import { getSystemErrorMap } from 'node:util';
import {
  isJsonObject,
  type Json,
  JsonError,
  type JsonObject,
  mergeObjects,
  objectOf,
  parseJson,
} from '#json';
import { CommandError, faultsInFiles } from './command-error';

export const STANDARD_INPUT = '-';

export function labelOf(path: string): string {
  return path === STANDARD_INPUT ? '<stdin>' : path;
}

/** Turns a failure of the file system into one that names the file. */
export async function onFile<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    const reason = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1];
    throw reason ? faultsInFiles([{ file: labelOf(path), message: reason }]) : error;
  }
}

/** A byte order mark is dropped. */
export async function readText(path: string): Promise<string> {
  const bytes = await onFile(path, () => (path === STANDARD_INPUT ? buffer(process.stdin) : readFile(path)));
  // UTF-16 without a byte order mark is often valid UTF-8, with a NUL beside each letter.
  if (isUtf8(bytes) && !bytes.includes(0)) return new TextDecoder().decode(bytes);
  throw faultsInFiles([{ file: labelOf(path), message: 'is not UTF-8 text; save it as UTF-8' }]);
}

export function jsonObjectOf(text: string, what: string): JsonObject {
  let value: Json;
  try {
    value = parseJson(text);
  } catch (error) {
    throw error instanceof JsonError
      ? new CommandError('invalid_request', `${what}: ${error.message}`)
      : error;
  }
  if (isJsonObject(value)) return value;
  throw new CommandError('invalid_request', `${what} must be a JSON object, such as '{"city": "Oslo"}'.`);
}

export interface VariableOptions {
  var?: string[];
  vars?: string;
}

export function variablesOf({ var: pairs = [], vars = '{}' }: VariableOptions): JsonObject {
  const entries = pairs.map((pair): [string, string] => {
    const at = pair.indexOf('=');
    if (at < 1) throw new CommandError('invalid_request', `--var must be name=value, and is "${pair}".`);
    return [pair.slice(0, at), pair.slice(at + 1)];
  });
  return mergeObjects(jsonObjectOf(vars, '--vars'), objectOf(entries));
}
