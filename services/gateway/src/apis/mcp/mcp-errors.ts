import { ErrorCode } from '@modelcontextprotocol/sdk/types.js';
import type { ToolbusError } from '#contracts';

/** Among the codes that JSON-RPC leaves to servers, one to which MCP gives no meaning. */
const REFUSED = -32010;
export const RESOURCE_NOT_FOUND = -32002;

const CODES = new Map<ToolbusError['code'], number>([
  ['invalid_request', ErrorCode.InvalidParams],
  ['not_found', ErrorCode.InvalidParams],
  ['internal', ErrorCode.InternalError],
]);

/** The SDK sends a thrown error's `code`, `message` and `data`. */
export class RpcError extends Error {
  readonly data: object;

  constructor(
    readonly refusal: ToolbusError,
    readonly code = CODES.get(refusal.code) ?? REFUSED,
  ) {
    super(refusal.message);
    this.data = { code: refusal.code, ...refusal.extras };
  }

  /** Clients act on these by their HTTP status and headers. */
  get needsHttpStatus(): boolean {
    return ['unauthenticated', 'forbidden', 'rate_limited', 'unavailable'].includes(this.refusal.code);
  }

  /** For a request whose message was not read, and so has no id. */
  get response(): object {
    return { jsonrpc: '2.0', id: null, error: { code: this.code, message: this.message, data: this.data } };
  }
}
