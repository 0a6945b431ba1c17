import { RE2JS } from 're2js';

export interface Pattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

// JavaScript's \s, \S and dot, which are not RE2's.
const SPACE = String.raw`\t-\r \xa0\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}\x{feff}`;
const NOT_SPACE =
  String.raw`\x00-\x08\x0e-\x1f!-\x9f\xa1-\x{167f}\x{1681}-\x{1fff}\x{200b}-\x{2027}\x{202a}-\x{202e}` +
  String.raw`\x{2030}-\x{205e}\x{2060}-\x{2fff}\x{3001}-\x{fefe}\x{ff00}-\x{10ffff}`;
const DOT = String.raw`[^\n\r\x{2028}\x{2029}]`;

/** Back-references, surrogate escapes and empty classes: RE2 would accept them and mean something else. */
const READ_DIFFERENTLY = /\\[1-9]|\\u[dD][89a-fA-F]|\[\^?\]/;
const TOKEN = /\\u\{[0-9a-fA-F]+\}|\\u[0-9a-fA-F]{4}|\\.|\[:\^?[a-z]+:\]|./gs;

/**
 * RE2 takes linear time, and reads what Python, Go and Rust write. What it cannot do, such as a look-around,
 * falls to JavaScript's engine, which only the time limit bounds. Throws if neither can read the pattern.
 */
export function compilePattern(source: string): Pattern {
  return linearPattern(source) ?? nativePattern(source);
}

function linearPattern(source: string): Pattern | undefined {
  if (READ_DIFFERENTLY.test(source)) return undefined;
  try {
    const compile = (): RE2JS => RE2JS.compile(inRe2Syntax(source));
    let idle: RE2JS | undefined = compile();
    const test = (text: string): boolean => {
      // A match that the time limit stops may leave its state half written, so it is kept only once it has ended.
      const compiled = idle ?? compile();
      idle = undefined;
      const matches = compiled.test(text);
      idle = compiled;
      return matches;
    };
    return { test, toString: () => `re2:${source}` };
  } catch {
    return undefined;
  }
}

function nativePattern(source: string): Pattern {
  try {
    return new RegExp(source, 'u');
  } catch (error) {
    // Unicode mode refuses needless escapes such as \' and \_, which generators do write.
    if (/\\[pP]\{/.test(source)) throw error;
    return new RegExp(source);
  }
}

function inRe2Syntax(source: string): string {
  const dotMatchesAll = /\(\?[a-zA-Z]*s/.test(source);
  let inClass = false;
  return source.replace(TOKEN, (token) => {
    if (token === '[' || token === ']') inClass = token === '[';
    if (token === '.') return inClass || dotMatchesAll ? token : DOT;
    if (token === '\\s') return inClass ? SPACE : `[${SPACE}]`;
    if (token === '\\S') return inClass ? NOT_SPACE : `[${NOT_SPACE}]`;
    if (token === '\\Z') return '\\z';
    return /^\\u./.test(token) ? `\\x{${token.slice(2).replace(/[{}]/g, '')}}` : token;
  });
}
