import type { ConversationEvent, Turn } from '#contracts';
import { stringifyJson } from '#json';
import { AppendOnlyText } from './append-only-text';
import type { ChatOptions } from './chat-request';
import {
  contentOf,
  detailsOf,
  failureOf,
  finishReasonOf,
  headOf,
  refusalOf,
  toolCallsOf,
  usageOf,
} from './completion';

export function frameOf(data: object): string {
  return `data: ${stringifyJson(data)}\n\n`;
}

/** Turns the events of one turn into the frames of a streamed completion. */
export class CompletionChunks {
  private readonly text = new AppendOnlyText();
  private head?: object;

  constructor(private readonly options: ChatOptions) {}

  framesOf(event: ConversationEvent): string {
    // These are large, and would be parsed for nothing.
    if (event.name.startsWith('call.')) return '';
    const { name, data } = event;
    if (name === 'turn.started') return this.begin(data as unknown as Turn);
    if (name === 'turn.finished') return this.finish(data as unknown as Turn);
    if (name === 'text.delta') return this.content(this.text.add(data.text as string));
    // Without `output`, no more deltas come, and the turn's end brings the rest.
    if (name === 'text.reset' && typeof data.output === 'string') this.text.reset(data.output);
    return '';
  }

  private begin(turn: Turn): string {
    this.head = headOf(turn, this.options.model, 'chat.completion.chunk');
    return this.chunk({ role: 'assistant', content: '' });
  }

  private finish(turn: Turn): string {
    const failure = failureOf(turn);
    if (failure) return frameOf(failure.body);
    const rest = this.content(this.text.finish(contentOf(turn)));
    const toolbus = { ...detailsOf(turn), output: this.text.hasVoidText ? turn.output : undefined };
    return [
      rest,
      ...(toolCallsOf(turn) ?? []).map((call, index) => this.chunk({ tool_calls: [{ index, ...call }] })),
      this.chunk({ refusal: refusalOf(turn) }, finishReasonOf(turn), toolbus),
      this.options.includesUsage ? frameOf({ ...this.head, choices: [], usage: usageOf(turn) }) : '',
      'data: [DONE]\n\n',
    ].join('');
  }

  private content(content: string): string {
    return content && this.chunk({ content });
  }

  private chunk(delta: object, finish_reason: string | null = null, toolbus?: object): string {
    const choices = [{ index: 0, delta, logprobs: null, finish_reason }];
    return frameOf({ ...this.head, choices, usage: this.options.includesUsage ? null : undefined, toolbus });
  }
}
