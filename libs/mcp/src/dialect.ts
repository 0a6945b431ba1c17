/**
 * How a server is spoken to:
 * - `stateless`: 2026-07-28, where each request stands alone
 * - `streamable`: the versions before it, which begin with `initialize`
 * - `sse`: the transport of 2024-11-05, where all replies come on one stream
 */
export type Dialect = 'stateless' | 'streamable' | 'sse';

export const STATELESS_VERSION = '2026-07-28';
