import { isUtf8 } from 'node:buffer';
import type { TSchema } from '@sinclair/typebox';
import type { FastifyRequest } from 'fastify';
import { GetAuditCsv, ToolbusError } from '#contracts';
import { type Json, JsonError, parseJsonAsync } from '#json';
import type { RequestBody } from '../../memory/memory-budgets';
import { fieldOf } from '../../requests/check-input';

// This decoder drops a byte order mark.
const utf8 = new TextDecoder('utf-8', { fatal: true });

export function headerOf(request: FastifyRequest, name: string): string | undefined {
  return request.headers[name]?.toString();
}

/** Node reads each byte as one character. Most clients send UTF-8, and some, such as browsers, Latin-1. */
export function textHeaderOf(request: FastifyRequest, name: string): string | undefined {
  const latin1 = headerOf(request, name.toLowerCase());
  if (latin1 === undefined) return undefined;
  const bytes = Buffer.from(latin1, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : latin1;
}

export function bodyOf(request: FastifyRequest): RequestBody | undefined {
  return request.body as RequestBody | undefined;
}

export function bodyLimitOf(request: FastifyRequest): number {
  return request.routeOptions.bodyLimit;
}

export function bearerKeyOf(request: FastifyRequest): string | undefined {
  return bearerKeyIn(request.headers.authorization);
}

export function bearerKeyIn(authorization = ''): string | undefined {
  return /^Bearer +(.+)$/i.exec(authorization)?.[1];
}

/** Gives nothing for an empty body. */
export async function readJson(bytes: Uint8Array | undefined): Promise<Json | undefined> {
  const text = decode(bytes);
  if (text.trim() === '') return undefined;
  try {
    return await parseJsonAsync(text);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    const code = error.reason === 'depth' ? 'too_large' : 'invalid_request';
    throw new ToolbusError(code, `The body cannot be read as JSON: ${error.message}`);
  }
}

export function decode(bytes: Uint8Array | undefined): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new ToolbusError('invalid_request', 'The body must be uncompressed JSON in UTF-8.');
  }
}

/** A URL holds only text. What is not of its field's type stays text, for the schema to refuse. */
export function readUrlValues(schema: TSchema, values: unknown): Record<string, unknown> {
  const isList = fieldOf(schema, 'cursor') !== undefined || schema === GetAuditCsv.query;
  return Object.fromEntries(
    Object.entries(values as object).flatMap(([name, value]: [string, unknown]): [string, unknown][] => {
      // Forms and URL templates send a filter that is not set as `status=`. An empty `user` would list everyone's work.
      if (value === '' && isList && name !== 'user' && fieldOf(schema, name)) return [];
      const type: unknown = fieldOf(schema, name)?.type;
      // Python writes `True`.
      if (type === 'boolean' && /^(true|false)$/i.test(String(value)))
        return [[name, /^t/i.test(String(value))]];
      const isInteger = type === 'integer' && /^-?\d+$/.test(String(value));
      return [[name, isInteger ? Number(value) : value]];
    }),
  );
}
