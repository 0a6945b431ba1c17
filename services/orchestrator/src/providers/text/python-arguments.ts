import { stringifyJson } from '#json';

const TOKEN = /\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([\w-]+)\s*=|([\w.+-]+|[[\]{}:,)]))/y;
const WORDS = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
]);

function jsonString(body: string): string {
  return `"${body.replace(/\\.|"/g, (piece) => (piece === "\\'" ? "'" : piece === '"' ? '\\"' : piece))}"`;
}

/** Rewrites keyword arguments such as `town='Bern', express=True)` as JSON, which the caller must still parse. */
export function pythonArguments(text: string, start: number): { json: string; end: number } | undefined {
  const pieces: string[] = [];
  TOKEN.lastIndex = start;
  for (let match = TOKEN.exec(text); match; match = TOKEN.exec(text)) {
    const [, doubleQuoted, singleQuoted, keyword, other] = match;
    if (other === ')') return { json: `{${pieces.join('')}}`, end: TOKEN.lastIndex };
    if (keyword !== undefined) pieces.push(`${stringifyJson(keyword)}:`);
    // The space keeps two numbers from running together.
    else if (other !== undefined) pieces.push(`${WORDS.get(other) ?? other} `);
    else pieces.push(jsonString(doubleQuoted ?? singleQuoted ?? ''));
  }
  return undefined;
}
