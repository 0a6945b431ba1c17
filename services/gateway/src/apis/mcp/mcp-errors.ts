import { ProtocolErrorCode } from '@modelcontextprotocol/server';
import type { ToolbusError } from '#contracts';
import type { Json } from '#json';

/** Among the codes that JSON-RPC leaves to servers, one to which MCP gives no meaning. */
const REFUSED = -32010;
/** Before 2026-07-28, which uses the code for invalid parameters. */
export const RESOURCE_NOT_FOUND = -32002;

const CODES = new Map<ToolbusError['code'], number>([
  ['invalid_request', ProtocolErrorCode.InvalidParams],
  ['not_found', ProtocolErrorCode.InvalidParams],
  ['internal', ProtocolErrorCode.InternalError],
]);

/** The SDK sends a thrown error's `code`, `message` and `data`. */
export class RpcError extends Error {
  readonly data: object;

  constructor(
    readonly refusal: ToolbusError,
    readonly code = CODES.get(refusal.code) ?? REFUSED,
    details?: object,
  ) {
    super(refusal.message);
    this.data = { code: refusal.code, ...refusal.extras, ...details };
  }

  /** Clients act on these by their HTTP status and headers. */
  get needsHttpStatus(): boolean {
    return ['unauthenticated', 'forbidden', 'rate_limited', 'unavailable'].includes(this.refusal.code);
  }

  /** A request whose message was not read has no id. */
  responseTo(id: Json = null): object {
    return { jsonrpc: '2.0', id, error: { code: this.code, message: this.message, data: this.data } };
  }
}
