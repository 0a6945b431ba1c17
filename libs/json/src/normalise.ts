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
  /** The keys of all open objects, and where each of them starts in the result. */
  private readonly keys: string[] = [];
  private readonly keyOffsets: number[] = [];
  /** For each open array or object, how many keys there were when it opened. */
  private readonly keysBefore: number[] = [];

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
      if (token === 'array' || token === 'object') this.keysBefore.push(this.keys.length);
      else if (token === 'close') count += this.close();
      else if (token === 'key') {
        this.keyOffsets.push(edit.offsetOf(start));
        this.keys.push(this.respellString());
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

  /** A repeated key keeps its first place and its last value. Gives a measure of the work done. */
  private close(): number {
    const before = this.keysBefore.pop() as number;
    if (this.keys.length === before) return 0;
    const keys = this.keys.splice(before);
    const offsets = this.keyOffsets.splice(before);
    if (keys.length === 1 || new Set(keys).size === keys.length) return keys.length;
    const first = offsets[0] as number;
    const length = this.edit.offsetOf(this.tokens.start) - first;
    this.edit.rewrite(first, this.tokens.start, (text) => {
      const ends = [...offsets.slice(1).map((offset) => offset - first - ','.length), length];
      const members = keys.map(
        (key, at) => [key, text.slice((offsets[at] as number) - first, ends[at])] as const,
      );
      return [...new Map(members).values()].join();
    });
    return length;
  }
}
