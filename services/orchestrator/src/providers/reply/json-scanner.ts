const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const COMMA = 0x2c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const SPACE = 0x20;

/** Follows the structure of JSON text that comes in pieces, without parsing or validating it. */
export class JsonScanner {
  /** About how many values the text holds: one for each comma, object and array. */
  values = 0;
  private depth = 0;
  private inString = false;
  private isEscaped = false;
  private state: 'blank' | 'open' | 'closed' | 'other' = 'blank';

  /** The text so far is one object whose braces have closed. */
  get isClosedObject(): boolean {
    return this.state === 'closed';
  }

  /** The text so far ends inside an object or a list. */
  get isNested(): boolean {
    return this.depth > 0;
  }

  scan(text: string): this {
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (this.isEscaped) this.isEscaped = false;
      else if (!this.inString) this.scanOutsideString(code);
      else if (code === BACKSLASH) this.isEscaped = true;
      else if (code === QUOTE) this.inString = false;
    }
    return this;
  }

  private scanOutsideString(code: number): void {
    if (code <= SPACE) return;
    if (this.depth === 0) this.state = this.state === 'blank' && code === OPEN_BRACE ? 'open' : 'other';
    if (code === QUOTE) {
      this.inString = true;
    } else if (code === COMMA) {
      this.values++;
    } else if (code === OPEN_BRACE || code === OPEN_BRACKET) {
      this.values++;
      this.depth++;
    } else if (code === CLOSE_BRACE || code === CLOSE_BRACKET) {
      if (--this.depth === 0 && this.state === 'open') this.state = 'closed';
    }
  }
}
