import { hash } from 'node:crypto';
import { type JsonObject, stringifyJson } from '#json';
import { errorFromReply } from '../errors/classify';
import { ModelError, unrecognisedReply } from '../model-error';
import type { ReplyReader } from '../provider';
import { argumentsIn, countIn, listIn, objectIn, textIn } from '../json-fields';
import type { ReplyBuilder } from '../reply/reply-builder';
import { tokenCounts } from '../reply/token-counts';

/** These bound what a faulty server can make the reader hold. */
const MAX_PLACES = 10_000;
const MAX_ID_CHARS = 256;
/** How far into the streamed text a message is looked for. Without a bound, many messages would take quadratic time. */
const MAX_SKIPPED_CHARS = 1024;

/**
 * Text is taken from deltas as it comes. All else is taken from finished items, which are whole. Servers leave out
 * or repeat an item's `done` event, and their last event may list other ids, so items are matched by content too.
 */
export class ResponsesReader implements ReplyReader {
  /** The calls and reasoning that have been read. */
  private readonly items: JsonObject[] = [];
  private readonly finishedPlaces = new Set<string>();
  private text = '';
  /** How much of the current message has come as deltas, and its place in the output. */
  private streamed: { length: number; index?: number } = { length: 0 };

  constructor(private readonly reply: ReplyBuilder) {}

  readEvent(event: JsonObject): void {
    switch (event.type) {
      case 'response.output_text.delta':
        return this.readDelta(textIn(event.delta), countIn(event.output_index));
      case 'response.refusal.delta':
        this.reply.endedBy = 'refusal';
        return this.readDelta(textIn(event.delta), countIn(event.output_index));
      case 'response.reasoning_text.delta':
        return this.reply.sawReasoning();
      case 'response.output_item.done':
        return this.readFinished(objectIn(event.item), countIn(event.output_index));
      case 'response.completed':
      case 'response.incomplete':
      case 'response.failed':
        return this.readEnd({ status: event.type.slice('response.'.length), ...objectIn(event.response) });
    }
  }

  readWhole(response: JsonObject): void {
    if (!Array.isArray(response.output)) throw unrecognisedReply();
    this.readEnd(response);
  }

  private readDelta(delta: string, index: number | undefined): void {
    this.streamed = { length: this.streamedAt(index) + delta.length, index };
    this.addText(delta);
  }

  private readFinished(item: JsonObject, index: number | undefined): void {
    const id = textIn(item.call_id ?? item.id);
    const place = hash('sha256', stringifyJson([index, id, item.name, item.arguments]));
    if (id && this.finishedPlaces.has(place)) return;
    if (item.type === 'message') {
      const rest = textOfMessage(item).slice(this.streamedAt(index));
      this.streamed = { length: 0 };
      this.readMessage(item, rest);
    } else this.readOther(item);
    if (this.finishedPlaces.size < MAX_PLACES) this.finishedPlaces.add(place);
  }

  /** Reads those of the whole reply's items that no event has brought. */
  private readMissing(output: JsonObject[]): void {
    const unmatched = [...this.items];
    const wasRead = output.map((item) => takeMatch(unmatched, item));
    const lastRead = wasRead.lastIndexOf(true);
    let unmatchedText = this.text;
    for (const [index, item] of output.entries()) {
      if (item.type === 'message') {
        const text = textOfMessage(item);
        const at = unmatchedText.slice(0, text.length + MAX_SKIPPED_CHARS).indexOf(text);
        // What differs from the text that was streamed is not said again.
        this.readMessage(
          item,
          at < 0 && text.startsWith(unmatchedText) ? text.slice(unmatchedText.length) : '',
        );
        unmatchedText = unmatchedText.slice(Math.max(at, 0) + text.length);
        // Reasoning that would stand after the call that it led to is refused when it is sent back.
      } else if (!wasRead[index] && (item.type !== 'reasoning' || index > lastRead)) this.readOther(item);
    }
  }

  private readMessage({ phase, content }: JsonObject, unreadText: string): void {
    if (listIn(content).some((part) => objectIn(part).refusal)) this.reply.endedBy = 'refusal';
    this.addText(unreadText);
    if (phase) this.reply.fields.set('phase', phase);
  }

  private readOther(item: JsonObject): void {
    const { type = null, id = null, call_id = null, summary = [], encrypted_content } = item;
    // DeepSeek and local servers give their reasoning as text.
    const content = listIn(item.content);
    if (type === 'function_call') {
      const [name, text] = [textIn(item.name), argumentsIn(item.arguments)];
      this.reply.addCall(name, text);
      this.items.push({ type, call_id: textIn(call_id).slice(0, MAX_ID_CHARS), name, arguments: text });
    } else if (type === 'reasoning' && (encrypted_content || content.length > 0)) {
      this.reply.addReasoning({
        type,
        ...(id ? { id } : {}),
        summary,
        ...(content.length > 0 && { content }),
        ...(encrypted_content ? { encrypted_content } : {}),
      });
      this.items.push({ type, id });
    }
  }

  private streamedAt(index: number | undefined): number {
    const { length, index: current = index } = this.streamed;
    return (index ?? current) === current ? length : 0;
  }

  private addText(text: string): void {
    this.reply.addText(text);
    this.text += text;
  }

  private readEnd(response: JsonObject): void {
    const { reply } = this;
    const status = textIn(response.status) || 'completed';
    const usage = objectIn(response.usage);
    const [input, output] = [countIn(usage.input_tokens), countIn(usage.output_tokens)];
    const { cached_tokens, cache_write_tokens } = objectIn(usage.input_tokens_details);
    if (input !== undefined && output !== undefined) {
      reply.usage = tokenCounts(input, output, countIn(cached_tokens), countIn(cache_write_tokens));
    }
    if (status === 'failed')
      throw errorFromReply({ error: response.error ?? '', error_type: response.error_type ?? null });
    if (status !== 'completed' && status !== 'incomplete') {
      throw new ModelError('model_incomplete', `The model's reply is ${status}`);
    }
    this.readMissing(listIn(response.output).map(objectIn));
    reply.identify(response);
    reply.finish(textIn(objectIn(response.incomplete_details).reason) || status);
    if (status === 'incomplete') reply.endedBy ??= 'length';
    reply.close();
  }
}

function textOfMessage({ content }: JsonObject): string {
  const parts = listIn(content).map(objectIn);
  return parts.map((part) => textIn(part.text ?? part.refusal)).join('');
}

/** Removes from `read` the item that stands for this one, and says whether there was one. */
function takeMatch(read: JsonObject[], item: JsonObject): boolean {
  if (item.type !== 'function_call' && item.type !== 'reasoning') return false;
  const text = argumentsIn(item.arguments);
  const isAlike = ({ type, name }: JsonObject): boolean => type === item.type && name === item.name;
  const tests: ((other: JsonObject) => boolean)[] = [
    (other) => other.arguments === text,
    (other) => item.type === 'reasoning' || (Boolean(item.call_id) && other.call_id === item.call_id),
  ];
  for (const test of tests) {
    const at = read.findIndex((other) => isAlike(other) && test(other));
    if (at >= 0) return read.splice(at, 1).length > 0;
  }
  return false;
}
