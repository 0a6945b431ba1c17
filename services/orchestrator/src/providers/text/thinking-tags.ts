import { partialMatchLength } from '../reply/partial-match';

const THINK_END = '</think>';
const TAGS: [open: string, close: string][] = [
  ...['think', 'thinking', 'thought', 'reasoning', 'seed:think', 'mm:think'].map((name): [string, string] => [
    `<${name}>`,
    `</${name}>`,
  ]),
  ['[THINK]', '[/THINK]'],
  ['◁think▷', '◁/think▷'],
  ['<|START_THINKING|>', '<|END_THINKING|>'],
  ['<|channel>thought', '<channel|>'],
  ['<|channel|>analysis<|message|>', '<|channel|>final<|message|>'],
];
/** The chat templates of these models open the tag themselves, so a reply has only its end. */
const BEGINS_IN_THOUGHT = /deepseek-r1|qwq|qwen3.*thinking/i;
/** A tag that a sentence is about stands in quotes or after a space. */
const UNQUOTED_END = /(?<![ `'"(])<\/think>(?![`'")])/;

/** What follows thinking whose opening tag is missing. Text that has none is given back whole. */
export function afterUnopenedThinking(text: string): string {
  const end = UNQUOTED_END.exec(text)?.index;
  if (end === undefined || /^\s*[{[]|<think>|```/.test(text.slice(0, end))) return text;
  return text.slice(end + THINK_END.length).trimStart();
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

  constructor(model: string) {
    this.expectsUnopened = BEGINS_IN_THOUGHT.test(model);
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
    if (this.state === 'answer' || this.state === 'thinking') return '';
    return this.state === 'unopened' && isCutOff ? '' : this.withheld + this.partialTag;
  }

  /** Gives what is left to read in the next state, or nothing if more text is needed. */
  private readStart(given: string): string | undefined {
    const text = given.trimStart();
    if (!this.hasThought) this.withheld += given.slice(0, given.length - text.length);
    const tag = TAGS.find(([open]) => text.startsWith(open));
    if (tag) {
      [this.state, this.closeTag] = ['thinking', tag[1]];
      return text.slice(tag[0].length);
    }
    if (TAGS.some(([open]) => open.startsWith(text))) {
      this.partialTag = text;
      return undefined;
    }
    if (this.expectsUnopened && !this.hasThought) {
      this.state = 'unopened';
      return text;
    }
    this.state = 'answer';
    return this.hasThought ? text : afterUnopenedThinking(this.withheld + text);
  }

  private readThinking(text: string): string | undefined {
    const at = text.indexOf(this.closeTag);
    if (at >= 0) {
      [this.state, this.withheld, this.hasThought] = ['start', '', true];
      return text.slice(at + this.closeTag.length);
    }
    const partialAt = text.length - partialMatchLength(text, this.closeTag);
    if (this.state === 'unopened') this.withheld += text.slice(0, partialAt);
    this.partialTag = text.slice(partialAt);
    return undefined;
  }
}
