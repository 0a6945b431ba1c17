import { isJsonObject, type Json, type JsonObject } from '#json';
import { errorFromReply, ModelError, unrecognisedReply } from '../model-error';
import type { ReplyReader } from '../provider';
import { countIn, listIn, objectIn, textIn } from '../json-fields';
import type { StreamedFields } from '../reply/bounded-output';
import type { ReplyBuilder } from '../reply/reply-builder';
import { CallJoiner } from './call-joiner';

const BROKEN_OFF = new Set(['error', 'abort', 'insufficient_system_resource']);
const CUT_SHORT = new Set(['length', 'model_length', 'content_filter']);

function textOfContent(content: Json | undefined): string {
  if (!Array.isArray(content)) return textIn(content);
  return content.map((part) => textIn(objectIn(part).text)).join('');
}

export class ChatReader implements ReplyReader {
  private readonly calls: CallJoiner;
  private lastDetail?: { type?: Json; index?: Json; fields: StreamedFields };

  constructor(private readonly reply: ReplyBuilder) {
    this.calls = new CallJoiner(reply);
  }

  readEvent(chunk: JsonObject): void {
    const choice = this.choiceOf(chunk);
    const delta = objectIn(choice.delta ?? (this.reply.isEmpty ? choice.message : {}));
    this.readMessage(delta);
    for (const fragment of listIn(delta.tool_calls)) this.calls.addFragment(objectIn(fragment));
    this.readFinish(choice);
  }

  readWhole(completion: JsonObject): void {
    const choice = this.choiceOf(completion);
    if (!isJsonObject(choice.message)) throw unrecognisedReply();
    this.readMessage(choice.message);
    for (const call of listIn(choice.message.tool_calls)) this.calls.addWhole(objectIn(call));
    this.readFinish(choice);
    this.reply.close();
  }

  private choiceOf(completion: JsonObject): JsonObject {
    this.reply.identify(completion);
    this.readUsage(objectIn(completion.usage));
    const choice = objectIn(listIn(completion.choices).find((other) => !objectIn(other).index));
    if (choice.error) throw errorFromReply(choice);
    return choice;
  }

  private readUsage(usage: JsonObject): void {
    const input = countIn(usage.prompt_tokens);
    const output = countIn(usage.completion_tokens);
    if (input === undefined || output === undefined) return;
    // xAI and Gemini charge for reasoning but count it only in the total.
    const total = countIn(usage.total_tokens) ?? 0;
    this.reply.usage = { input_tokens: input, output_tokens: Math.max(output, total - input) };
  }

  private readMessage({
    content,
    refusal,
    reasoning_content,
    reasoning_details,
    extra_content,
  }: JsonObject): void {
    const { fields } = this.reply;
    this.reply.addText(textOfContent(content) + textIn(refusal));
    if (typeof reasoning_content === 'string') {
      fields.appendText('reasoning_content', reasoning_content);
    }
    if (extra_content) fields.set('extra_content', extra_content);
    for (const detail of listIn(reasoning_details)) this.addDetail(objectIn(detail));
  }

  /** OpenRouter streams a block of reasoning in pieces, and wants it back whole. */
  private addDetail(detail: JsonObject): void {
    const last = this.lastDetail;
    const field = detail.type === 'reasoning.summary' ? 'summary' : 'text';
    if (last && last.type === detail.type && last.index === detail.index && detail.data === undefined) {
      last.fields.appendText(field, textIn(detail[field]));
      if (detail.signature) last.fields.set('signature', detail.signature);
    } else {
      const fields = this.reply.fields.appendObject('reasoning_details', detail);
      this.lastDetail = { type: detail.type, index: detail.index, fields };
    }
  }

  private readFinish(choice: JsonObject): void {
    const reason = textIn(choice.finish_reason);
    if (!reason) return;
    if (BROKEN_OFF.has(reason))
      throw new ModelError('model_incomplete', `The model broke off with "${reason}"`);
    this.reply.finish(reason);
    this.reply.cutShort = CUT_SHORT.has(reason);
  }
}
