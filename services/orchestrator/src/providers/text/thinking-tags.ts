import { partialMatchLength } from '../reply/partial-match';
import type { WireRequest } from '../request/wire-request';

type Tag = [open: string, close: string];

const THINK_END = '</think>';
const TAGS: Tag[] = [
  ['<think>', THINK_END],
  ['<seed:think>', '</seed:think>'],
  ['<mm:think>', '</mm:think>'],
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|START_THINKING|>', '<|END_THINKING|>'],
  ['<|channel>thought', '<channel|>'],
  ['<|channel|>analysis<|message|>', '<|channel|>final<|message|>'],
];
/** A prompt that names one of these is asking for it as a part of the answer. */
const ORDINARY_TAGS = ['thinking', 'thought', 'reasoning'].map((name): Tag => [`<${name}>`, `</${name}>`]);
/** The chat templates of these models open the tag themselves, so a reply has only its end. */
const BEGINS_IN_THOUGHT = /deepseek-r1|qwq|qwen3.*thinking/i;
/** As in "<think> is a tag". */
const TAG_AS_SUBJECT = /^\s*\S{1,20}[>\]] \p{Ll}/u;

/** Whether the text before a `</think>` shows the tag as data, code or a quotation. */
function showsTag(before: string): boolean {
  return /^\s*[{[<]|<think\b|```|[ `'"(>*_“‘«]$/.test(before) || before.trimEnd().endsWith(':');
}

/** Drops the thinking that a reply begins with. Further on, a tag is taken for part of the answer. */
export class ThinkingTags {
  private state: 'start' | 'thinking' | 'unopened' | 'answer' = 'start';
  private closeTag = THINK_END;
  /** What may be the start of a tag. */
  private partialTag = '';
  /** What goes out after all if no thinking is found. */
  private withheld = '';
  private hasThought = false;
  private expectsUnopened: boolean;
  private readonly tags: Tag[];
  private readonly isAskedAboutTag: boolean;

  constructor({ model, system, messages }: Pick<WireRequest, 'model' | 'system' | 'messages'>) {
    const userSaid = (text: string): boolean =>
      messages.some((message) => message.role === 'user' && message.text.includes(text));
    this.tags = [...TAGS, ...ORDINARY_TAGS.filter(([open]) => !system.includes(open) && !userSaid(open))];
    this.isAskedAboutTag = userSaid('think>');
    this.expectsUnopened = BEGINS_IN_THOUGHT.test(model);
  }

  /** What follows thinking whose opening tag is missing. Text that has none is given back whole. */
  afterUnopened(text: string): string {
    const end = this.hasThought || this.isAskedAboutTag ? -1 : text.indexOf(THINK_END);
    return end < 0 || showsTag(text.slice(0, end)) ? text : text.slice(end + THINK_END.length).trimStart();
  }

  /** The server gives reasoning in a field of its own, so the text need not be waited for. */
  sawReasoning(): void {
    this.expectsUnopened = false;
  }

  /** Gives the text that may go out now. */
  push(delta: string): string {
    let text = this.partialTag + delta;
    this.partialTag = '';
    while (this.state !== 'answer') {
      const rest = this.state === 'start' ? this.readStart(text) : this.readThinking(text);
      if (rest === undefined) return '';
      text = rest;
    }
    return text;
  }

  /** Thinking that is never closed is no answer. Where it was not opened either, only a cut shows it to be thinking. */
  end(isCutOff: boolean): string {
    const rest = this.withheld + this.partialTag;
    if (this.state === 'answer' || (isCutOff && this.state !== 'start')) return '';
    return this.state === 'thinking' && !TAG_AS_SUBJECT.test(rest) ? '' : rest;
  }

  /** Gives what is left to read in the next state, or nothing if more text is needed. */
  private readStart(given: string): string | undefined {
    const text = given.trimStart();
    if (!this.hasThought) this.withheld += given.slice(0, given.length - text.length);
    const tag = this.tags.find(([open]) => text.startsWith(open));
    if (tag) {
      [this.state, this.closeTag] = ['thinking', tag[1]];
      this.withheld += tag[0];
      return text.slice(tag[0].length);
    }
    if (this.tags.some(([open]) => open.startsWith(text))) {
      this.partialTag = text;
      return undefined;
    }
    if (this.expectsUnopened && !this.hasThought) {
      this.state = 'unopened';
      return text;
    }
    const whole = this.withheld + text;
    const answer = this.afterUnopened(whole);
    if (answer.length < whole.length) return this.endThinking(answer);
    this.state = 'answer';
    return whole;
  }

  private readThinking(text: string): string | undefined {
    const at = text.indexOf(this.closeTag);
    if (at >= 0) return this.endThinking(text.slice(at + this.closeTag.length));
    const partialAt = text.length - partialMatchLength(text, this.closeTag);
    this.withheld += text.slice(0, partialAt);
    this.partialTag = text.slice(partialAt);
    return undefined;
  }

  private endThinking(rest: string): string {
    [this.state, this.withheld, this.hasThought] = ['start', '', true];
    return rest;
  }
}
