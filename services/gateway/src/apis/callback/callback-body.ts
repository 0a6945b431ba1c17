import type { FastifyRequest } from 'fastify';
import { LIMITS } from '#contracts';
import { declaredKindOf, decodeText, looksBinary } from '#egress';
import { decode } from '../http/read-request';

const OTHER_THAN_UTF_8 = /;\s*charset\s*=(?!\s*["']?utf-?8\b)/i;

/** Whether the headers alone show the body to be a file, which is then stored as it arrives. */
export function announcesFile({ headers }: FastifyRequest): boolean {
  const size = Number(headers['content-length'] ?? (headers['transfer-encoding'] ? NaN : 0));
  const kind = declaredKindOf(headers['content-type']);
  if (size === 0 || isCompressed(headers)) return false;
  return kind === 'file' || (kind === undefined && size > LIMITS.requestBytes);
}

export function isFile({ headers }: FastifyRequest, bytes: Uint8Array): boolean {
  const type = headers['content-type'];
  return declaredKindOf(type) === undefined && !isCompressed(headers) && looksBinary(bytes, type);
}

/** Its sender can be told of bad UTF-8, unlike an endpoint that has replied. */
export function textOf({ headers }: FastifyRequest, bytes: Uint8Array): string {
  const type = headers['content-type'] ?? '';
  return OTHER_THAN_UTF_8.test(type) && !isCompressed(headers) ? decodeText(bytes, type) : decode(bytes);
}

function isCompressed(headers: FastifyRequest['headers']): boolean {
  return (headers['content-encoding'] ?? 'identity') !== 'identity';
}
