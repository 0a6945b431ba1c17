import { isJsonObject, type Json, type JsonObject } from '#json';
import { errorFromReply } from '../errors/classify';
import { ModelError, unrecognisedReply } from '../model-error';
import type { ReplyReader } from '../provider';
import { listIn, objectIn, textIn } from '../json-fields';
import type { StreamedFields } from '../reply/bounded-output';
import type { ReplyBuilder } from '../reply/reply-builder';
import { CallJoiner } from './call-joiner';
import { usageIn } from './usage';

/** The texts under `field` in a content that is a list of parts. */
function textOfParts(content: Json | undefined, field: string): string {
  return listIn(content)
    .map((part) => textIn(objectIn(part)[field]))
    .join('');
}

export class ChatReader implements ReplyReader {
  private readonly calls: CallJoiner;
  private lastDetail?: { type?: Json; index?: Json; fields: StreamedFields };
  /** The usage of the whole reply has come, and nothing has been written since. */
  private endsWithUsage = false;

  constructor(private readonly reply: ReplyBuilder) {
    this.calls = new CallJoiner(reply);
  }

  readEvent(chunk: JsonObject): void {
    const before = this.reply.usage;
    const choice = this.choiceOf(chunk);
    const delta = objectIn(choice.delta ?? (this.reply.isEmpty ? choice.message : {}));
    this.readMessage(delta);
    for (const fragment of listIn(delta.tool_calls)) this.calls.addFragment(objectIn(fragment));
    this.readFinish(choice);
    const { usage } = this.reply;
    const hasCount = usage !== before && Boolean(usage?.output_tokens);
    const hasOutput = Boolean(delta.content) || listIn(delta.tool_calls).length > 0;
    // Some servers give a running count in every chunk, which says nothing of the end.
    this.endsWithUsage = hasOutput ? hasCount && !before?.output_tokens : hasCount || this.endsWithUsage;
  }

  /** Snowflake gives no finish reason. A proxy that loses its upstream sends `[DONE]` too, but no usage. */
  readDone(): void {
    if (this.endsWithUsage) this.reply.close();
  }

  readWhole(completion: JsonObject): void {
    const choice = this.choiceOf(completion);
    // A filter's choice may have a reason and no message.
    if (!isJsonObject(choice.message) && !textIn(choice.finish_reason)) throw unrecognisedReply();
    const message = objectIn(choice.message);
    this.readMessage(message);
    for (const call of listIn(message.tool_calls)) this.calls.addWhole(objectIn(call));
    this.readFinish(choice);
    this.reply.close();
  }

  private choiceOf(completion: JsonObject): JsonObject {
    this.reply.identify(completion);
    this.reply.usage = usageIn(completion) ?? this.reply.usage;
    const choice = objectIn(listIn(completion.choices).find((other) => !objectIn(other).index));
    if (choice.error) throw errorFromReply(choice);
    const stoppedFor = textIn(objectIn(completion.x_groq).error);
    if (stoppedFor) throw new ModelError('model_incomplete', `The model broke off with "${stoppedFor}"`);
    return choice;
  }

  private readMessage({
    content,
    refusal,
    reasoning,
    reasoning_content,
    reasoning_details,
    extra_content,
  }: JsonObject): void {
    const { fields } = this.reply;
    const hasThinkingPart = listIn(content).some((part) => objectIn(part).thinking);
    if (reasoning || reasoning_content || hasThinkingPart) this.reply.sawReasoning();
    const refusalText = textIn(refusal) + textOfParts(content, 'refusal');
    if (refusalText) this.reply.endedBy = 'refusal';
    this.reply.addText(textIn(content) + textOfParts(content, 'text') + refusalText);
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
    // OpenRouter's own reason hides a refusal or a malformed call.
    if (reason) this.reply.finish(reason, textIn(choice.native_finish_reason));
  }
}
