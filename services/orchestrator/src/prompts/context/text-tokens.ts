import { startOf } from '../../messages/message';

type Kind = 'lower' | 'upper' | 'digit' | 'space' | 'sign' | 'cyrillic' | 'twoBytes' | 'wide';

function kindOf(unit: number): Kind {
  if (unit >= 0x61 && unit <= 0x7a) return 'lower';
  if (unit === 0x20) return 'space';
  if (unit >= 0x41 && unit <= 0x5a) return 'upper';
  if (unit >= 0x30 && unit <= 0x39) return 'digit';
  if (unit < 0x80) return 'sign';
  if (unit >= 0x400 && unit < 0x460) return 'cyrillic';
  return unit < 0x800 ? 'twoBytes' : 'wide';
}

/** Tokenizers start a new token where the kind of character changes, so ids and numbers take far more than words. */
function weightOf(kind: Kind, previous: Kind): number {
  switch (kind) {
    case 'lower':
      return previous === 'digit' ? 1 : 0.25;
    case 'upper':
      if (previous === 'upper') return 0.75;
      return previous === 'lower' || previous === 'digit' ? 1.5 : 0.25;
    case 'digit':
      if (previous === 'digit') return 0.5;
      return previous === 'space' ? 2 : 1;
    case 'sign':
      if (previous === 'sign') return 0.25;
      return previous === 'digit' ? 1 : 0.5;
    case 'twoBytes':
      return previous === 'lower' ? 1.75 : 1;
    case 'wide':
      return 1.5;
    case 'cyrillic':
      return 0.5;
    case 'space':
      return 0.25;
  }
}

/** Reads as much of the text as `limit` tokens hold. */
function measure(text: string, limit: number): { tokens: number; length: number } {
  let tokens = 0;
  let length = 0;
  for (let previous: Kind = 'space'; length < text.length; length++) {
    const kind = kindOf(text.charCodeAt(length));
    const next = tokens + weightOf(kind, previous);
    if (next > limit) break;
    tokens = next;
    previous = kind;
  }
  return { tokens, length };
}

/** A high estimate, as each provider has a tokenizer of its own and most are not published. */
export function textTokens(text: string): number {
  return Math.ceil(measure(text, Infinity).tokens);
}

export function startWithin(text: string, tokens: number): string {
  return startOf(text, measure(text, tokens).length);
}
