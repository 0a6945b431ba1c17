import type { JsonObject } from '#json';
import type { ReplyBuilder } from './reply/reply-builder';
import type { HttpRequest } from './request/http-request';
import type { WireRequest } from './request/wire-request';

/** One model API: how a request is written for it, and how its reply is read. */
export interface Provider {
  /** Without one, a model must set `base_url`. */
  defaultBaseUrl?: string;
  buildRequest(request: WireRequest): HttpRequest;
  createReader(reply: ReplyBuilder): ReplyReader;
}

/** Reads one reply into a ReplyBuilder. Its methods throw a ModelError for an error that the reply reports. */
export interface ReplyReader {
  /** Reads one server-sent event of a streamed reply. */
  readEvent(event: JsonObject): void;
  /** Reads the `[DONE]` that ends a stream. */
  readDone?(): void;
  /** Reads a reply that was not streamed. */
  readWhole(body: JsonObject): void;
}
