import type { JsonObject } from '#json';
import { callsIn, type ProviderData } from '../../messages/message';
import { textIn } from '../json-fields';
import type { WireRequest } from '../request/wire-request';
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

  constructor(private readonly onText: (text: string) => void) {}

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
    const last = this.parts.at(-1);
    const part = last?.type === 'text' ? last : this.add({ type: 'text', text: this.streamedText('') });
    part.text.append(text);
    this.onText(text);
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
    this.finish('content_filter');
  }

  close(): void {
    this.complete = this.closed = true;
  }

  build({ ownNames, parameterAliases, source }: WireRequest): ModelReply {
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
        if (previous?.type === 'text') previous.text += part.text.toString();
        else parts.push({ type: 'text', text: part.text.toString() });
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
      responseId,
      responseModel,
    };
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
