import type { Json, JsonObject } from '#json';
import { textOf } from '#json';
import type { AttemptResult } from '../calls/attempt-result';

const DECLINED = 'CANNOT:';
const MAX_REASON_CHARS = 1000;
const FENCE = /^( {0,3})(`{3,}|~{3,})([^`]*)$/;

const INSTRUCTIONS = [
  'Write the code for the task below.',
  'Answer with all of the code in one fenced block that names its language, and then explain it in a few sentences.',
  'If the code itself has a fence, use a longer one around it. You cannot run the code, so do not say that you did.',
  `If you cannot write it, answer only with "${DECLINED}" and the reason.`,
].join(' ');

interface Block {
  /** The numbers of the lines with its fences. */
  start: number;
  end: number;
  code: string;
  language: string;
}

/** It asks for a fenced block and not for JSON, which every model can write and in which code needs no escapes. */
export function codePromptOf({ task = '', language, code }: JsonObject): string {
  return [
    INSTRUCTIONS,
    ...(language ? [`Language: ${textOf(language)}`] : []),
    `Task:\n${textOf(task)}`,
    ...(code ? [`The code to change, which your answer replaces:\n${fenced(textOf(code))}`] : []),
  ].join('\n\n');
}

function fenced(code: string): string {
  let length = 3;
  for (const [run] of code.matchAll(/`{3,}/g)) length = Math.max(length, run.length + 1);
  const fence = '`'.repeat(length);
  return `${fence}\n${code}\n${fence}`;
}

/** The longest block is the code, as others show how to install or call it. An answer with no fence is all code. */
export function codeResultOf(answer: string, askedLanguage: Json | undefined): AttemptResult {
  const text = answer.trim();
  if (text.startsWith(DECLINED)) return noCode(text.slice(DECLINED.length).trim());
  const lines = text.split(/\r?\n/);
  const blocks = blocksIn(lines);
  if (!blocks) {
    const message =
      "The model's answer ends in the middle of the code. Ask for less, or raise its token limit.";
    return { kind: 'refused', error: { code: 'length', message } };
  }
  const [longest] = blocks.toSorted((a, b) => b.code.length - a.code.length);
  const code = longest?.code ?? text;
  if (code.trim() === '') return noCode('');
  const around = longest ? [lines.slice(0, longest.start), lines.slice(longest.end + 1)] : [];
  const explanation = around.flatMap((part) => part.join('\n').trim() || []).join('\n\n');
  const language = longest?.language || textOf(askedLanguage ?? '').toLowerCase() || null;
  return { kind: 'succeeded', output: { code, language, explanation } };
}

function noCode(reason: string): AttemptResult {
  const cause = reason ? `: ${reason.slice(0, MAX_REASON_CHARS).toWellFormed()}` : '.';
  return { kind: 'refused', error: { code: 'invalid_answer', message: `The model wrote no code${cause}` } };
}

/** Gives nothing if a block is left open. */
function blocksIn(lines: string[]): Block[] | undefined {
  const blocks: Block[] = [];
  for (let start = 0; start < lines.length; start++) {
    const [, indent = '', fence, info = ''] = FENCE.exec(lines[start] as string) ?? [];
    if (!fence) continue;
    const end = closingLine(lines, start, fence);
    if (end === undefined) return undefined;
    const inner = lines.slice(start + 1, end);
    const code = inner.map((line) => (line.startsWith(indent) ? line.slice(indent.length) : line)).join('\n');
    blocks.push({ start, end, code, language: (/^\S*/.exec(info.trim())?.[0] ?? '').toLowerCase() });
    start = end;
  }
  return blocks;
}

/** Models put a fence inside another of the same length, so one that names a language opens a block of its own. */
function closingLine(lines: string[], start: number, opening: string): number | undefined {
  let depth = 1;
  for (let at = start + 1; at < lines.length; at++) {
    const [, , fence = '', info = ''] = FENCE.exec(lines[at] as string) ?? [];
    if (!fence.startsWith(opening)) continue;
    depth += info.trim() === '' ? -1 : 1;
    if (depth === 0) return at;
  }
  return undefined;
}
