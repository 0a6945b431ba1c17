import type { JsonObject } from '#json';
import { unrecognisedReply } from '../model-error';
import type { ReplyReader } from '../provider';
import { argumentsIn, countIn, listIn, objectIn, textIn } from '../json-fields';
import type { StreamedFields } from '../reply/bounded-output';
import type { ReplyBuilder, StreamedCall } from '../reply/reply-builder';
import { tokenCounts } from '../reply/token-counts';

const COUNTS = ['input_tokens', 'output_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'];

export class MessagesReader implements ReplyReader {
  private readonly calls = new Map<number | undefined, StreamedCall>();
  private readonly thinkingBlocks = new Map<number | undefined, StreamedFields>();
  /** Calls whose arguments are still the `input` that their block began with. */
  private readonly unstreamed = new Set<StreamedCall>();
  private readonly counts = new Map<string, number>();
  /** The latest block, if it is a call. */
  private trailingCall?: StreamedCall;

  constructor(private readonly reply: ReplyBuilder) {}

  readEvent(event: JsonObject): void {
    switch (event.type) {
      case 'message_start':
        return this.readStart(objectIn(event.message));
      case 'content_block_start':
        return this.startBlock(objectIn(event.content_block), countIn(event.index));
      case 'content_block_delta':
        return this.extendBlock(objectIn(event.delta), countIn(event.index));
      case 'message_delta':
        this.readUsage(objectIn(event.usage));
        return this.readStop(objectIn(event.delta));
      case 'message_stop':
        return this.reply.close();
    }
  }

  readWhole(message: JsonObject): void {
    if (!Array.isArray(message.content)) throw unrecognisedReply();
    this.readStart(message);
    this.readStop(message);
    this.reply.close();
  }

  private readStart(message: JsonObject): void {
    this.reply.identify(message);
    this.readUsage(objectIn(message.usage));
    listIn(message.content).forEach((block, index) => this.startBlock(objectIn(block), index));
  }

  private startBlock(block: JsonObject, index: number | undefined): void {
    this.trailingCall = undefined;
    if (block.type === 'text') {
      this.reply.addText(textIn(block.text));
    } else if (block.type === 'tool_use') {
      const call = this.reply.addCall(textIn(block.name), argumentsIn(block.input));
      this.calls.set(index, call);
      this.unstreamed.add(call);
      this.trailingCall = call;
    } else if (block.type === 'thinking' || block.type === 'redacted_thinking') {
      this.thinkingBlocks.set(index, this.reply.addReasoning(block));
    }
  }

  private extendBlock(delta: JsonObject, index: number | undefined): void {
    const call = this.calls.get(index);
    const thinking = this.thinkingBlocks.get(index);
    if (delta.type === 'text_delta') {
      this.reply.addText(textIn(delta.text));
    } else if (call && delta.partial_json) {
      if (this.unstreamed.delete(call)) call.arguments.replace('');
      call.arguments.append(textIn(delta.partial_json));
    } else if (thinking && delta.type === 'thinking_delta') {
      thinking.appendText('thinking', textIn(delta.thinking));
    } else if (thinking && delta.type === 'signature_delta') {
      thinking.appendText('signature', textIn(delta.signature));
    }
  }

  /** Each count is the total so far, and the input excludes what was cached. */
  private readUsage(usage: JsonObject): void {
    for (const name of COUNTS) {
      const count = countIn(usage[name]);
      if (count !== undefined) this.counts.set(name, count);
    }
    if (this.counts.size === 0) return;
    const [input = 0, output = 0, read = 0, written = 0] = COUNTS.map((name) => this.counts.get(name));
    this.reply.usage = tokenCounts(input + read + written, output, read, written);
  }

  private readStop({ stop_reason }: JsonObject): void {
    const reason = textIn(stop_reason);
    if (!reason) return;
    this.reply.finish(reason);
    const call = this.trailingCall;
    // The API closes the `input` of a call that it cut off, which would pass for whole arguments.
    if (this.reply.endedBy && call && this.unstreamed.delete(call)) {
      call.arguments.replace(call.arguments.toString().slice(0, -1) || '{');
    }
  }
}
