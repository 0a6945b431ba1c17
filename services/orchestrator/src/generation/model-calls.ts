import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { type Attributes, SpanKind, SpanStatusCode } from '@opentelemetry/api';
import { Config } from '#config';
import { Egress } from '#egress';
import { stringifyJson } from '#json';
import { Tracing } from '#telemetry';
import { type Part, textParts } from '../messages/message';
import {
  generate,
  telemetryNameOf,
  type UnparsedCall,
  type ModelOutcome,
  type ModelReply,
  type ModelRequest,
} from '../providers';

/** Asks a model once, in a `chat` span. */
@Injectable()
export class ModelCalls {
  constructor(
    private readonly egress: Egress,
    private readonly tracing: Tracing,
    private readonly config: Config,
  ) {}

  async backOff(delayMs: number, signal: AbortSignal): Promise<void> {
    const start = new Date();
    await sleep(delayMs, undefined, { signal }).finally(() =>
      this.tracing.recordSpan('back off before asking again', { start, end: new Date() }),
    );
  }

  make(request: ModelRequest, conversationId: string, silenceMs: number): Promise<ModelOutcome> {
    const { model } = request.model;
    const attributes = {
      'gen_ai.operation.name': 'chat',
      'gen_ai.provider.name': telemetryNameOf(request.model),
      'gen_ai.request.model': model,
      'gen_ai.conversation.id': conversationId,
    };
    return this.tracing.inSpan(`chat ${model}`, { kind: SpanKind.CLIENT, attributes }, async (span) => {
      const outcome = await generate(request, this.egress, silenceMs);
      if (!span.isRecording()) return outcome;
      if ('reply' in outcome) span.setAttributes(replyAttributes(outcome.reply));
      else if (outcome.failure.code !== 'aborted') {
        span.setAttribute('error.type', outcome.failure.code).setStatus({ code: SpanStatusCode.ERROR });
      }
      if (this.config.captureContent) span.setAttributes(contentAttributes(request, outcome));
      return outcome;
    });
  }
}

function replyAttributes({ usage, finishReason, responseId, responseModel }: ModelReply): Attributes {
  return {
    'gen_ai.response.id': responseId,
    'gen_ai.response.model': responseModel,
    'gen_ai.response.finish_reasons': finishReason === undefined ? undefined : [finishReason],
    'gen_ai.usage.input_tokens': usage?.input_tokens,
    'gen_ai.usage.cache_read.input_tokens': usage?.cache_read_tokens,
    'gen_ai.usage.cache_write.input_tokens': usage?.cache_write_tokens,
    'gen_ai.usage.output_tokens': usage?.output_tokens,
  };
}

function contentAttributes({ system, messages }: ModelRequest, outcome: ModelOutcome): Attributes {
  return {
    'gen_ai.system_instructions': stringifyJson(spanParts(textParts(system))),
    'gen_ai.input.messages': stringifyJson(
      messages.map((message) => ({ role: message.role, parts: spanParts(message.parts) })),
    ),
    'gen_ai.output.messages': 'reply' in outcome ? stringifyJson([outputMessage(outcome.reply)]) : undefined,
  };
}

function outputMessage({ parts, finishReason = 'stop' }: ModelReply): object {
  return { role: 'assistant', parts: spanParts(parts), finish_reason: finishReason };
}

/** Parts as OpenTelemetry's conventions name them. Reasoning is left out. */
function spanParts(parts: readonly (Part | UnparsedCall)[]): object[] {
  return parts.flatMap((part): object[] => {
    if (part.type === 'text') return [{ type: 'text', content: part.text }];
    if (part.type === 'result') return [{ type: 'tool_call_response', id: part.callId, response: part.text }];
    if (part.type === 'file')
      return [{ type: 'file', file_id: part.file.id, mime_type: part.file.media_type }];
    if (part.type === 'reasoning') return [];
    if ('id' in part) return [{ type: 'tool_call', id: part.id, name: part.name, arguments: part.arguments }];
    return [{ type: 'tool_call', name: part.name, arguments: part.argumentsText }];
  });
}
