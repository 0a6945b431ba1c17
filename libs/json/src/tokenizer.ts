import { numberFrom } from './decimal';
import type { Json } from './json-value';

/** Its message names the place and quotes none of the text, which may hold a secret. */
export class JsonError extends Error {
  constructor(
    readonly reason: 'syntax' | 'depth',
    message: string,
  ) {
    super(message);
    this.name = 'JsonError';
  }
}

export type Token = 'array' | 'object' | 'close' | 'key' | 'string' | 'number' | 'literal' | 'end';

// Character codes. A closing bracket or brace is its opening one plus 2.
const [SPACE, QUOTE, COMMA, MINUS, POINT, ZERO, NINE, COLON] = [32, 34, 44, 45, 46, 48, 57, 58];
const [OPEN_BRACKET, BACKSLASH, OPEN_BRACE, CLOSE_BRACE, LOWER_E, UPPER_E] = [91, 92, 123, 125, 101, 69];

const NUMBER = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const LITERAL = /true|false|null/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})/y;
const SHORT_ESCAPES = new Set([...'"\\bfnrt'].map((letter) => letter.charCodeAt(0)));
const PLAIN = String.raw`[^"\\\0-\x1f]*`;
// The repetitions are bounded, because each takes room on the engine's stack.
const NORMALISED_TEXT = new RegExp(String.raw`${PLAIN}(?:\\["\\bfnrt]${PLAIN}){0,1000}`, 'y');
const ANY_TEXT = new RegExp(`${PLAIN}(?:${ESCAPE.source}${PLAIN}){0,1000}`, 'y');
/** Past this length a string is crossed with those patterns, which are slower to start but faster than a loop. */
export const SHORT_STRING_CHARS = 32;
/** An integer of up to this many digits is always a safe one. */
const SAFE_DIGITS = 15;
/** V8 copies a slice up to this length. A longer one would keep the whole text in memory. */
const COPIED_SLICE_CHARS = 12;

/** Steps through JSON text and checks its grammar, without building values and without recursion. */
export class Tokenizer {
  /** The current token is `text.slice(start, end)`. */
  start: number;
  end: number;
  /** What came between the previous token and this one, apart from white space. */
  separator: '' | ',' | ':' = '';
  /** False if `stringifyJson` may spell the current token differently. */
  isNormalised = true;
  private hasEscapes = false;
  private token?: Token;
  /** The closing character of each open array and object. */
  private readonly closers: number[] = [];

  constructor(
    readonly text: string,
    private readonly maxDepth = Infinity,
    start = 0,
  ) {
    this.start = this.end = start;
  }

  get depth(): number {
    return this.closers.length;
  }

  /** Throws a JsonError at the first fault. */
  next(): Token {
    this.isNormalised = true;
    return (this.token = this.read());
  }

  /** Moves past the array or object that has just opened, whose end is known. */
  skipTo(end: number): void {
    this.closers.pop();
    this.end = end;
    this.token = 'close';
  }

  source(): string {
    return this.text.slice(this.start, this.end);
  }

  /** The value of the current key or string. */
  string(): string {
    if (this.hasEscapes || this.end - this.start - 2 > COPIED_SLICE_CHARS) {
      return JSON.parse(this.source()) as string;
    }
    return this.text.slice(this.start + 1, this.end - 1);
  }

  /** The value of the current string, number or literal. */
  scalar(): Json {
    if (this.token === 'string') return this.string();
    const source = this.source();
    if (this.token === 'number') return this.isNormalised ? Number(source) : numberFrom(source);
    return source === 'null' ? null : source === 'true';
  }

  private read(): Token {
    const { token: previous, closers } = this;
    const code = this.peek();
    this.separator = '';
    if (previous === undefined) return this.readValue(code);
    if (previous === 'key') {
      if (code !== COLON) this.fail('":"');
      return this.readValue(this.peekAfter(':'));
    }
    if (closers.length === 0)
      return this.start === this.text.length ? 'end' : this.fail('the end of the text');
    const closer = closers[closers.length - 1] as number;
    if (code === closer) {
      closers.pop();
      this.end++;
      return 'close';
    }
    const isFirst = previous === 'array' || previous === 'object';
    if (!isFirst && code !== COMMA) this.fail(`"," or "${String.fromCharCode(closer)}"`);
    const first = isFirst ? code : this.peekAfter(',');
    if (closer !== CLOSE_BRACE) return this.readValue(first);
    if (first !== QUOTE) this.fail('a key in double quotes');
    this.readString();
    return 'key';
  }

  private readValue(first: number): Token {
    if (first === QUOTE) {
      this.readString();
      return 'string';
    }
    if (first === OPEN_BRACKET || first === OPEN_BRACE) {
      if (this.closers.length >= this.maxDepth) {
        throw new JsonError(
          'depth',
          `JSON is nested more than ${this.maxDepth} levels deep at ${this.place()}`,
        );
      }
      this.closers.push(first + 2);
      this.end++;
      return first === OPEN_BRACE ? 'object' : 'array';
    }
    if (first === MINUS || isDigit(first)) {
      this.readNumber(first);
      return 'number';
    }
    return this.match(LITERAL) ? 'literal' : this.fail('a value');
  }

  private readString(): void {
    const { text } = this;
    let at = this.start + 1;
    this.hasEscapes = false;
    for (let code = text.charCodeAt(at); code !== QUOTE; code = text.charCodeAt(at)) {
      if (code === BACKSLASH) at = this.endOfEscape(at);
      else if (code >= SPACE) at++;
      else {
        this.end = at;
        this.fail('a closing quote or an escaped control character');
      }
      if (at - this.start > SHORT_STRING_CHARS) {
        at = endOfText(text, at, this.isNormalised ? NORMALISED_TEXT : ANY_TEXT);
      }
    }
    this.end = at + 1;
  }

  private endOfEscape(at: number): number {
    this.hasEscapes = true;
    const code = this.text.charCodeAt(at + 1);
    if (code === QUOTE || SHORT_ESCAPES.has(code)) return at + 2;
    this.isNormalised = false;
    this.end = at;
    return this.match(ESCAPE) ? this.end : this.fail('a valid escape');
  }

  private readNumber(first: number): void {
    const { text, start } = this;
    let at = start + 1;
    if (first !== ZERO) while (at - start <= SAFE_DIGITS && isDigit(text.charCodeAt(at))) at++;
    const following = text.charCodeAt(at);
    const isInteger = following !== POINT && following !== LOWER_E && following !== UPPER_E;
    this.isNormalised = isInteger && first !== MINUS && at - start <= SAFE_DIGITS;
    if (this.isNormalised) this.end = at;
    else if (!this.match(NUMBER)) this.fail('a value');
  }

  private match(pattern: RegExp): boolean {
    pattern.lastIndex = this.end;
    if (!pattern.test(this.text)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  /** Moves to the next character that is not white space, and gives its code. */
  private peek(): number {
    let at = this.end;
    let code = this.text.charCodeAt(at);
    while (code === SPACE || code === 10 || code === 13 || code === 9) code = this.text.charCodeAt(++at);
    this.start = this.end = at;
    return code;
  }

  private peekAfter(separator: ',' | ':'): number {
    this.separator = separator;
    this.end++;
    return this.peek();
  }

  private place(): string {
    let [line, lineStart] = [1, 0];
    for (let at = 0; at < this.end; at++) {
      if (this.text[at] !== '\n') continue;
      line++;
      lineStart = at + 1;
    }
    return `line ${line}, column ${this.end - lineStart + 1}`;
  }

  private fail(expected: string): never {
    const fault = this.end < this.text.length ? 'Invalid JSON' : 'JSON ends too early';
    throw new JsonError('syntax', `${fault} at ${this.place()}: expected ${expected}`);
  }
}

/** Moves over a stretch of a string's characters and escapes. */
export function endOfText(text: string, start: number, pattern = ANY_TEXT): number {
  pattern.lastIndex = start;
  pattern.test(text);
  return pattern.lastIndex;
}

function isDigit(code: number): boolean {
  return code >= ZERO && code <= NINE;
}
