import type { JsonObject } from '#json';
import { REDACTED, type Redactor, redactor } from '#placeholders';
import { type ProviderData, textOfParts } from '../../messages/message';
import type { ModelReply } from '../types';
import { partialMatchLength } from './partial-match';

const MESSAGE_LENGTH = 1000;
/** Shorter keys are the dummies that local servers take, such as "none". Replies may use those words. */
const SHORTEST_REAL_KEY = 8;
/** Text is held back only from this many characters of the key on, so ordinary words are never late. */
const SHORTEST_HELD_TEXT = 4;

/** Keeps one key out of streamed text, however that is split. */
class StreamRedaction {
  /** The end of the streamed text that may be the start of the key, and how much of it has gone out. */
  private open = '';
  private shown = 0;

  constructor(private readonly key: string) {}

  /** Gives the text that may go out now. */
  push(delta: string): string {
    const pieces = (this.open + delta).split(this.key);
    const last = pieces.pop() ?? '';
    const before = pieces
      .map((piece, index) => piece.slice(index === 0 ? this.shown : 0) + REDACTED)
      .join('');
    const from = pieces.length > 0 ? 0 : this.shown;
    const openAt = last.length - partialMatchLength(last, this.key);
    const to = Math.max(from, last.length - openAt < SHORTEST_HELD_TEXT ? last.length : openAt);
    this.open = last.slice(openAt);
    this.shown = to - openAt;
    return before + last.slice(from, to);
  }

  end(): string {
    return this.open.slice(this.shown);
  }
}

/** Keeps the API key and other credentials out of all that a provider sends back. */
export class KeyRedaction {
  private readonly redact: Redactor;
  private readonly streams: StreamRedaction[];

  constructor(
    private readonly keys: string[],
    private readonly onText: (text: string) => void,
  ) {
    // The longest comes first, in case it holds another.
    const realKeys = keys
      .filter(({ length }) => length >= SHORTEST_REAL_KEY)
      .sort((a, b) => b.length - a.length);
    this.redact = redactor(realKeys);
    this.streams = realKeys.map((key) => new StreamRedaction(key));
  }

  stream(delta: string): void {
    this.emit(this.streams.reduce((text, stream) => stream.push(text), delta));
  }

  endStream(): void {
    this.emit(this.streams.reduce((text, stream) => stream.push(text) + stream.end(), ''));
  }

  reply(reply: ModelReply): ModelReply {
    if (this.streams.length === 0) return reply;
    const label = (value?: string): string | undefined => value && this.redact.text(value);
    return {
      parts: this.parts(reply.parts),
      providerData: reply.providerData && this.providerData(reply.providerData),
      usage: reply.usage,
      finishReason: label(reply.finishReason),
      endedBy: reply.endedBy,
      responseId: label(reply.responseId),
      responseModel: label(reply.responseModel),
    };
  }

  /** Cut after redacting, so that no cut leaves half a key. */
  message(message: string): string {
    // This is more than redacting can shrink to the final length, and spares the work on a huge message.
    const longest = Math.max(0, ...this.keys.map(({ length }) => length));
    const start = message.slice(0, MESSAGE_LENGTH * (longest + 1));
    return redactor(this.keys).text(start).slice(0, MESSAGE_LENGTH).toWellFormed();
  }

  private parts(parts: ModelReply['parts']): ModelReply['parts'] {
    const { text } = this.redact;
    const redacted = parts.map((part) => {
      if (part.type === 'text') return { ...part, text: text(part.text) };
      if (part.type === 'reasoning') return { ...part, providerData: this.providerData(part.providerData) };
      const providerData = part.providerData && this.providerData(part.providerData);
      return { ...part, name: text(part.name), argumentsText: text(part.argumentsText), providerData };
    });
    if (parts.filter((part) => part.type === 'text').length < 2) return redacted;
    const wholeText = text(textOfParts(parts));
    if (wholeText === textOfParts(redacted)) return redacted;
    // The key spans two text parts, so all the text moves into the first.
    const first = parts.findIndex((part) => part.type === 'text');
    const others: ModelReply['parts'] = redacted.filter((part) => part.type !== 'text');
    return others.toSpliced(first, 0, { type: 'text', text: wholeText });
  }

  private providerData({ source, fields }: ProviderData): ProviderData {
    return { source, fields: this.redact.json(fields) as JsonObject };
  }

  private emit(text: string): void {
    if (text) this.onText(text);
  }
}
