import type { JsonObject } from '#json';
import { callsIn, type ProviderData } from '../../messages/message';
import { textIn } from '../json-fields';
import type { WireRequest } from '../request/wire-request';
import { AnswerText } from '../text/answer-text';
import type { ModelReply, TokenCounts } from '../types';
import { OutputMeter, StreamedFields, StreamedText } from './bounded-output';
import { endingOf } from './finish-reasons';

export interface StreamedCall {
  type: 'call';
  name: StreamedText;
  arguments: StreamedText;
  fields: StreamedFields;
}

type StreamedPart =
  { type: 'text'; text: StreamedText } | { type: 'reasoning'; block: StreamedFields } | StreamedCall;

const LABEL_LENGTH = 256;
/** About how many JSON values a stored part has. */
const VALUES_PER_PART = 4;
/** A reply is read this far past a stop text, since its usage comes last. */
const BYTES_PAST_STOP = 512;
const BYTES_PER_TOKEN = 4;

/** Collects a reply as it arrives. Throws `too_large` as soon as it passes a limit. */
export class ReplyBuilder {
  /** The provider accepted the request. */
  started = false;
  /** The provider said that the reply is whole. Usage may still follow. */
  complete = false;
  /** Nothing more will follow. */
  closed = false;
  endedBy?: ModelReply['endedBy'];
  usage?: TokenCounts;
  readonly meter = new OutputMeter();
  /** Provider data of the message as a whole. */
  readonly fields = new StreamedFields(this.meter);
  private parts: StreamedPart[] = [];
  private finishReason?: string;
  private responseId?: string;
  private responseModel?: string;
  private readonly answer: AnswerText;
  private textBytes = 0;
  private isFiltered = false;
  /** How much had come when a stop text was reached. */
  private stoppedAt?: { parts: number; textBytes: number };

  constructor(
    private readonly request: WireRequest,
    private readonly onText: (text: string) => void,
  ) {
    this.answer = new AnswerText(request);
  }

  get isEmpty(): boolean {
    return this.parts.length === 0;
  }

  /** Takes the reply's `id` and `model` from the first object that has them. */
  identify({ id, model }: JsonObject): void {
    this.responseId ??= textIn(id).slice(0, LABEL_LENGTH) || undefined;
    this.responseModel ??= textIn(model).slice(0, LABEL_LENGTH) || undefined;
  }

  addText(text: string): void {
    if (!text) return;
    // Text counts as it arrives, even if it is then held back or dropped.
    const bytes = Buffer.byteLength(text);
    this.meter.add(bytes);
    this.textBytes += bytes;
    if (this.stoppedAt) return;
    if (this.parts.at(-1)?.type !== 'text')
      this.add({ type: 'text', text: new StreamedText(new OutputMeter()) });
    this.say(this.answer.push(text));
  }

  sawReasoning(): void {
    this.answer.thinking.sawReasoning();
  }

  /** Gives up on the usage of a model that writes on and on after a stop text. */
  closeIfLongPastStop(): void {
    if (!this.stoppedAt || this.finishReason || this.textBytes - this.stoppedAt.textBytes <= BYTES_PAST_STOP)
      return;
    const written = Math.ceil(this.textBytes / BYTES_PER_TOKEN);
    this.usage &&= { ...this.usage, output_tokens: Math.max(this.usage.output_tokens, written) };
    this.close();
  }

  addCall(name = '', argumentsText = ''): StreamedCall {
    const fields = new StreamedFields(this.meter);
    return this.add({
      type: 'call',
      name: this.streamedText(name),
      arguments: this.streamedText(argumentsText),
      fields,
    });
  }

  addReasoning(block: JsonObject): StreamedFields {
    this.sawReasoning();
    return this.add({ type: 'reasoning', block: new StreamedFields(this.meter).setAll(block) }).block;
  }

  /** `upstreamReason` is that of the provider behind a gateway. */
  finish(reason: string, upstreamReason = ''): void {
    this.finishReason = reason.slice(0, LABEL_LENGTH);
    const ending = endingOf(upstreamReason.slice(0, LABEL_LENGTH)) ?? endingOf(this.finishReason);
    this.endedBy ??= ending;
    this.complete = true;
  }

  /** A content filter has answered with an error. Whether a call had come whole cannot be known. */
  endByFilter(): void {
    this.parts = this.parts.filter((part) => part.type === 'text');
    if (!this.started) this.usage = { input_tokens: 0, output_tokens: 0 };
    this.isFiltered = true;
    this.finish('content_filter');
  }

  close(): void {
    this.complete = this.closed = true;
  }

  build(): ModelReply {
    this.endText();
    const { ownNames, parameterAliases, source } = this.request;
    const providerDataOf = (streamed: StreamedFields): ProviderData | undefined => {
      const fields = streamed.toJson();
      return Object.keys(fields).length > 0 ? { source, fields } : undefined;
    };
    const parts: ModelReply['parts'] = [];
    for (const part of this.parts) {
      const previous = parts.at(-1);
      if (part.type === 'reasoning') {
        parts.push({ type: 'reasoning', providerData: { source, fields: part.block.toJson() } });
      } else if (part.type === 'text') {
        // Thinking whose opening tag is missing may have been streamed, but is not kept.
        const said = part.text.toString();
        const text = parts.length === 0 ? this.answer.thinking.afterUnopened(said) : said;
        if (previous?.type === 'text') previous.text += text;
        else if (text) parts.push({ type: 'text', text });
      } else {
        const [name, argumentsText] = [part.name.toString(), part.arguments.toString()];
        // Some servers pad a stream with calls that have neither a name nor arguments.
        if (!name && !argumentsText) continue;
        const ownName = ownNames.get(name) ?? name;
        parts.push({
          type: 'call',
          name: ownName,
          argumentsText: parameterAliases.get(ownName)?.fromWire(argumentsText) ?? argumentsText,
          providerData: providerDataOf(part.fields),
        });
      }
    }
    const lastCall = callsIn(parts).at(-1);
    // Blank arguments would run as {}, but these were cut off before they began.
    if (this.endedBy && lastCall && !lastCall.argumentsText.trim()) lastCall.argumentsText = '{';
    const { usage, finishReason, endedBy, responseId, responseModel } = this;
    return {
      parts,
      providerData: providerDataOf(this.fields),
      usage,
      finishReason,
      endedBy,
      reachedStop: this.stoppedAt && true,
      responseId,
      responseModel,
    };
  }

  private say(text: string): void {
    if (text) {
      this.parts.findLast((part) => part.type === 'text')?.text.append(text);
      this.onText(text);
    }
    if (!this.answer.stops.isReached) return;
    this.stoppedAt ??= {
      parts: this.parts.findLastIndex(({ type }) => type === 'text') + 1,
      textBytes: this.textBytes,
    };
    this.complete = true;
  }

  private endText(): void {
    if (!this.stoppedAt) {
      const { text, calls } = this.answer.end(this.endedBy !== undefined);
      // Beside real calls, those in the text are copies, and running both would repeat an effect.
      const hasCalls = callsIn(this.parts).some(({ name }) => name.length > 0);
      if (!hasCalls && !this.isFiltered) {
        for (const { name, argumentsText } of calls) this.addCall(name, argumentsText);
      }
      this.say(text);
    }
    if (!this.stoppedAt) return;
    this.parts = this.parts.slice(0, this.stoppedAt.parts);
    // The limit was reached only after the reply had ended. A reason that disowns the reply still holds.
    if (this.endedBy === 'length') this.endedBy = this.finishReason = undefined;
    this.finishReason ??= 'stop';
  }

  private add<P extends StreamedPart>(part: P): P {
    this.meter.add(0, VALUES_PER_PART);
    this.parts.push(part);
    return part;
  }

  private streamedText(start: string): StreamedText {
    const text = new StreamedText(this.meter);
    text.append(start);
    return text;
  }
}
