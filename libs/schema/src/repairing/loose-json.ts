// Libraries for this either complete a text that was cut off (jsonrepair) or round long numbers (JSON5).
import { type Json, JsonError, parseJson } from '#json';

export interface LooseJson {
  value: Json;
  /** The text was not JSON as it stood. */
  isCorrected: boolean;
  /** Each number as it was written, since parsing makes 3.1 of 3.10. */
  numerals: string[];
}

const FENCE = '```';
const CLOSERS = new Set(['}', ']']);
const BEFORE_VALUES = new Set(['{', '[', ',', ':']);
const LITERALS = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
]);

/** Reads JSON despite slips of syntax that leave no doubt. It closes nothing that is open, and quotes no bare value. */
export function readLooseJson(text: string): LooseJson | undefined {
  const tokens = tokensOf(withoutFence(text.trim()));
  if (!tokens) return undefined;
  const numerals = tokens.filter((token) => /^-?\d/.test(token));
  const strict = parsed(text);
  const value = strict === undefined ? parsed(corrected(tokens).join(' ')) : strict;
  return value === undefined ? undefined : { value, isCorrected: strict === undefined, numerals };
}

function parsed(text: string): Json | undefined {
  try {
    return parseJson(text);
  } catch (error) {
    if (error instanceof JsonError) return undefined;
    throw error;
  }
}

export function withoutFence(text: string): string {
  if (!text.startsWith(FENCE) || !text.endsWith(FENCE)) return text;
  return text.slice(FENCE.length, -FENCE.length).replace(/^json\w?/i, '');
}

/** Without spaces and comments. Gives nothing where a string or comment is left open. */
function tokensOf(text: string): string[] | undefined {
  const wordOrMark = /\s+|[\p{L}\p{N}_$.+-]+|[^]/uy;
  const tokens: string[] = [];
  for (let at = 0, end; at < text.length; at = end) {
    if (text.startsWith('/*', at)) {
      end = text.indexOf('*/', at + 2) + 2;
      if (end < 2) return undefined;
    } else if (text.startsWith('//', at)) end = text.indexOf('\n', at) + 1 || text.length;
    else {
      wordOrMark.lastIndex = at;
      end = isQuote(text[at]) ? endOfString(text, at) : at + (wordOrMark.exec(text)?.[0].length ?? 1);
      if (end > text.length) return undefined;
      const token = text.slice(at, end);
      if (token.trim()) tokens.push(token);
    }
  }
  return tokens;
}

function isQuote(character: string | undefined): boolean {
  return character === '"' || character === "'";
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== text[start]) at += text[at] === '\\' ? 2 : 1;
  return at + 1;
}

function corrected(tokens: string[]): string[] {
  return withoutSurplusClosers(tokens).flatMap((token, at) => {
    const [previous = ',', next = ''] = [tokens[at - 1], tokens[at + 1]];
    if (isQuote(token[0])) return jsonString(token.slice(1, -1));
    if (token === ',' && CLOSERS.has(next) && !BEFORE_VALUES.has(previous)) return [];
    if (next === ':' && /^[\p{L}_$]/u.test(token)) return `"${token}"`;
    return LITERALS.get(token) ?? token;
  });
}

function withoutSurplusClosers(tokens: string[]): string[] {
  let surplus = tokens.reduce((sum, token) => sum + Number(token === '}') - Number(token === '{'), 0);
  let end = tokens.length;
  for (; surplus > 0 && tokens[end - 1] === '}'; surplus--) end--;
  return tokens.slice(0, end);
}

/** An unknown escape stays a fault: in `C:\new\dir` it shows that `\n` was no line break either. */
function jsonString(content: string): string {
  const escaped = content.replace(/\\[^]|["\p{Cc}]/gu, (found) => {
    if (found === "\\'") return "'";
    return found.startsWith('\\') ? found : JSON.stringify(found).slice(1, -1);
  });
  return `"${escaped}"`;
}
