import type { TSchema } from '@sinclair/typebox';
import { LIMITS, ToolbusError } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';
import { contractChecker, describeProblems } from '#schema';
import { errorMessage } from '../errors';
import { withUnknownFields } from './unknown-fields';

/** Envelopes and filled templates nest deeper than anything a user may send. */
const MAX_DEPTH = 4 * LIMITS.jsonDepth;
const decoder = new TextDecoder();

/** A message that cannot be read, however often it is delivered. */
export class InvalidMessageError extends ToolbusError {
  constructor(reason: string, errors?: { field: string; message: string }[]) {
    super('invalid_request', `The message is invalid: ${reason}`, errors && { errors });
  }
}

export function encodeBody(value: unknown): Uint8Array {
  return encodeText(stringifyJson(value));
}

export function encodeText(json: string): Uint8Array {
  const data = Buffer.from(json);
  if (data.length <= LIMITS.busMessageBytes) return data;
  throw new ToolbusError(
    'too_large',
    `This needs a message of ${data.length} bytes between services, and the limit is ${LIMITS.busMessageBytes}. Send or ask for less at a time.`,
  );
}

export function decodeBody(data: Uint8Array, maxDepth = MAX_DEPTH): unknown {
  try {
    return parseStoredJson(decoder.decode(data), { maxDepth });
  } catch (error) {
    throw new InvalidMessageError(errorMessage(error));
  }
}

export function checkedPayload(payload: unknown, schema: TSchema): unknown {
  const problems = contractChecker(withUnknownFields(schema))(payload);
  if (problems.length > 0) throw new InvalidMessageError(describeProblems(problems), problems);
  return payload;
}

interface TenantFields {
  tenant_id?: string;
  caller?: { tenant_id: string };
  context?: { tenant_id: string };
}

export function tenantOf(payload: unknown): string | undefined {
  const { tenant_id, context, caller } = (payload ?? {}) as TenantFields;
  const tenant: unknown = tenant_id ?? (context ?? caller)?.tenant_id;
  // It becomes a header, and a payload has not been checked when it is sent.
  return typeof tenant === 'string' && /^[\w-]{1,64}$/.test(tenant) ? tenant : undefined;
}
