import type { Model } from '#contracts';
import type { JsonObject } from '#json';
import type { ModelMessage, ProviderData, ReasoningPart, TextPart } from '../messages/message';

export interface OfferedTool {
  name: string;
  description?: string;
  parameters: JsonObject;
}

/** Tools go by their own names throughout. Aliases exist only on the wire. */
export interface ModelRequest {
  /** Its `api_key` is the secret's value. */
  model: Model;
  system: string;
  messages: ModelMessage[];
  tools: OfferedTool[];
  toolChoice?: 'auto' | 'none' | 'required' | { type: 'function'; function: { name: string } };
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
}

export interface ModelReply {
  /** In the order that the model gave them. No two texts are neighbours. */
  parts: (TextPart | ReasoningPart | UnparsedCall)[];
  providerData?: ProviderData;
  /** Absent where the provider reported none. */
  usage?: TokenCounts;
  finishReason?: string;
  responseId?: string;
  responseModel?: string;
}

export interface ModelFailure {
  code: string;
  message: string;
  retryable: boolean;
  retryAfterMs?: number;
  /** The provider began to answer, so it has probably charged for the attempt. */
  started: boolean;
  usage?: TokenCounts;
}

/** A request stopped through its signal fails with the code `aborted`. */
export type ModelOutcome = { reply: ModelReply } | { failure: ModelFailure };
