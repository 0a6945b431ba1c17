import type { JsonObject } from '#json';
import { errorFromReply, ModelError, unrecognisedReply } from '../model-error';
import type { ReplyReader } from '../provider';
import { argumentsIn, countIn, listIn, objectIn, textIn } from '../json-fields';
import type { ReplyBuilder } from '../reply/reply-builder';

/** Text is taken from deltas as it comes. All else is taken from finished items, which are whole. */
export class ResponsesReader implements ReplyReader {
  private itemsRead = 0;
  /** How much of the current message has come as deltas. */
  private streamed = 0;

  constructor(private readonly reply: ReplyBuilder) {}

  readEvent(event: JsonObject): void {
    switch (event.type) {
      case 'response.output_text.delta':
      case 'response.refusal.delta':
        this.streamed += textIn(event.delta).length;
        return this.reply.addText(textIn(event.delta));
      case 'response.output_item.done':
        return this.readItem(objectIn(event.item));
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

  private readItem(item: JsonObject): void {
    this.itemsRead++;
    if (item.type === 'function_call') {
      this.reply.addCall(textIn(item.name), argumentsIn(item.arguments));
    } else if (item.type === 'message') {
      const parts = listIn(item.content).map(objectIn);
      const text = parts.map((part) => textIn(part.text ?? part.refusal)).join('');
      this.reply.addText(text.slice(this.streamed));
      this.streamed = 0;
      if (item.phase) this.reply.fields.set('phase', item.phase);
    } else if (item.type === 'reasoning' && item.encrypted_content) {
      const { id = null, summary = [], encrypted_content } = item;
      this.reply.addReasoning({ type: 'reasoning', id, summary, encrypted_content });
    }
  }

  private readEnd(response: JsonObject): void {
    const { reply } = this;
    const status = textIn(response.status) || 'completed';
    const usage = objectIn(response.usage);
    const [input_tokens, output_tokens] = [countIn(usage.input_tokens), countIn(usage.output_tokens)];
    if (input_tokens !== undefined && output_tokens !== undefined)
      reply.usage = { input_tokens, output_tokens };
    if (status === 'failed') throw errorFromReply(response.error ?? 'no reason given');
    if (status !== 'completed' && status !== 'incomplete') {
      throw new ModelError('model_incomplete', `The model's reply is ${status}`);
    }
    for (const item of listIn(response.output).slice(this.itemsRead)) this.readItem(objectIn(item));
    reply.identify(response);
    reply.cutShort = status === 'incomplete';
    reply.finish(textIn(objectIn(response.incomplete_details).reason) || status);
    reply.close();
  }
}
