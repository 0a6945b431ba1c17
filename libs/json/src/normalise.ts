import { stringifyJson } from './stringify';
import { type Steps, TOKENS_PER_STEP } from './steps';
import { TextEdit } from './text-edit';
import { Tokenizer } from './tokenizer';

/** Checks JSON text, and gives what `stringifyJson(parseJson(text))` would, without building the value. */
export function* normalise(text: string, maxDepth: number): Steps<string> {
  const normaliser = new Normaliser(text, maxDepth);
  while (!normaliser.advance()) yield;
  return normaliser.edit.result();
}

class Normaliser {
  readonly edit: TextEdit;
  private readonly tokens: Tokenizer;
  private readonly hasLoneSurrogates: boolean;
  /** One for each open array or object, from its first key on. */
  private readonly open: (Members | undefined)[] = [];

  constructor(text: string, maxDepth: number) {
    this.tokens = new Tokenizer(text, maxDepth);
    this.edit = new TextEdit(text);
    this.hasLoneSurrogates = /\p{Surrogate}/u.test(text);
  }

  /** Does one step, and tells whether the text has ended. */
  advance(): boolean {
    const { tokens, edit } = this;
    for (let count = 0; count < TOKENS_PER_STEP; count++) {
      const previousEnd = tokens.end;
      const token = tokens.next();
      const { start, separator } = tokens;
      if (start - previousEnd > separator.length) edit.replace(previousEnd, start, separator);
      if (token === 'end') return true;
      if (token === 'array' || token === 'object') this.open.push(undefined);
      else if (token === 'close') count += this.close();
      else if (token === 'key') {
        const offset = edit.offsetOf(start);
        (this.open[this.open.length - 1] ??= new Members()).add(this.respellString(), offset);
      } else if (token === 'number' && !tokens.isNormalised) this.respell(String(tokens.scalar()));
      else if (token === 'string' && (this.hasLoneSurrogates || !tokens.isNormalised)) this.respellString();
    }
    return false;
  }

  private respellString(): string {
    const { tokens } = this;
    if (tokens.isNormalised && !this.hasLoneSurrogates) return tokens.source();
    return this.respell(stringifyJson(tokens.string()));
  }

  private respell(spelling: string): string {
    const { tokens } = this;
    if (spelling !== tokens.source()) this.edit.replace(tokens.start, tokens.end, spelling);
    return spelling;
  }

  /** Gives the number of characters that it had to rewrite. */
  private close(): number {
    const members = this.open.pop();
    if (!members?.hasRepeatedKey) return 0;
    this.edit.rewrite(members.offset, this.tokens.start, (text) => members.withoutRepeats(text));
    return this.edit.offsetOf(this.tokens.start) - members.offset;
  }
}

/** Where the members of one object lie in the result. */
class Members {
  private readonly offsets: number[] = [];
  /** As in a JavaScript object, a repeated key keeps its first place and its last member. */
  private readonly lastByKey = new Map<string, number>();

  get offset(): number {
    return this.offsets[0] as number;
  }

  get hasRepeatedKey(): boolean {
    return this.lastByKey.size < this.offsets.length;
  }

  add(key: string, offset: number): void {
    this.lastByKey.set(key, this.offsets.push(offset) - 1);
  }

  /** `text` is all the members, with their commas. */
  withoutRepeats(text: string): string {
    const starts = [...this.offsets.map((offset) => offset - this.offset), text.length + ','.length];
    const memberAt = (index: number): string =>
      text.slice(starts[index], (starts[index + 1] as number) - ','.length);
    return Array.from(this.lastByKey.values(), memberAt).join();
  }
}
