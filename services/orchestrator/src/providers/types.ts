import type { Model, ToolExample } from '#contracts';
import type { JsonObject } from '#json';
import type { ModelMessage, ProviderData, ReasoningPart, TextPart } from '../messages/message';

export interface OfferedTool {
  name: string;
  description?: string;
  parameters: JsonObject;
  /** Each fits `parameters`. */
  examples?: ToolExample[];
}

/** By `contentKeyOf`. A file that is not among them has been deleted. */
export type FileContents = ReadonlyMap<string, Buffer>;

/** Tools go by their own names throughout. Aliases exist only on the wire. */
export interface ModelRequest {
  /** Its `api_key` and `headers` hold the secrets' values. */
  model: Model;
  /** The secrets' values that were filled into `model`. They are redacted from all that comes back. */
  secrets?: string[];
  system: string;
  messages: ModelMessage[];
  /** Of the files in `messages`. */
  files?: FileContents;
  tools: OfferedTool[];
  toolChoice?: 'auto' | 'none' | 'required' | { type: 'function'; function: { name: string } };
  /** What a reply without calls must fit. `system` asks for it already, and the caller validates. */
  outputSchema?: JsonObject;
  /** The reply ends before the first of these texts. */
  stop?: string[];
  /** How many steps the conversation has generated before this one. */
  position: number;
  signal: AbortSignal;
  onText: (text: string) => void;
}

export interface UnparsedCall {
  type: 'call';
  name: string;
  /** As the model wrote them, so possibly blank or cut off. */
  argumentsText: string;
  providerData?: ProviderData;
}

export interface TokenCounts {
  input_tokens: number;
  output_tokens: number;
  /** These two are parts of `input_tokens`. */
  cache_read_tokens?: number;
  cache_write_tokens?: number;
}

export interface ModelReply {
  /** In the order that the model gave them. No two texts are neighbours. */
  parts: (TextPart | ReasoningPart | UnparsedCall)[];
  providerData?: ProviderData;
  /** Absent where the provider reported none. */
  usage?: TokenCounts;
  /** In the provider's own words. */
  finishReason?: string;
  /** Set where the reply was cut off at a token limit, or the model or a filter declined to give it. */
  endedBy?: 'length' | 'refusal';
  /** It ends at one of the request's `stop` texts. */
  reachedStop?: boolean;
  responseId?: string;
  responseModel?: string;
}

export interface ModelFailure {
  /**
   * With `context_overflow` the provider has refused the request for its length. With `call_rejected` it has
   * checked the model's call itself, and `message` says what was wrong.
   */
  code: string;
  message: string;
  retryable: boolean;
  retryAfterMs?: number;
  /** With `model_error`: this model cannot be had, and waiting will not help. Another model may answer. */
  isUnusable?: boolean;
  /** With `context_overflow`: what the provider said of its window and of the request, where it did. */
  overflow?: { windowTokens?: number; requestTokens?: number };
  /** The provider began to answer, so it has probably charged for the attempt. */
  started: boolean;
  usage?: TokenCounts;
}

/** A request stopped through its signal fails with the code `aborted`. */
export type ModelOutcome = { reply: ModelReply } | { failure: ModelFailure };
