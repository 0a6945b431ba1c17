import type { Verdict } from '#contracts';

export type Opinion = Pick<Verdict, 'passed' | 'reason'>;

const VERDICT = /\b(PASS|FAIL)(?:ED)?\b/g;
/** In any case, a word counts only where it stands as a verdict does: "Pass.", "**Verdict:** fail". */
const VERDICT_LINE =
  /^[\W_]*(?:(?:verdict|result|answer)[\W_]*)?(pass|fail)(?:ed)?[*_"']*\s*(?:[.:,!–—-]|$)/i;

/** Reads a verdict that is written in words. Gives nothing unless it is plainly one of the two. */
export function readVerdict(text: string): Opinion | undefined {
  const reason = text.trim();
  const onLines = reason.split('\n').flatMap((line) => VERDICT_LINE.exec(line.slice(0, 200))?.[1] ?? []);
  // "It does not PASS" has the word, and means the other.
  const isNegated = /(?:\bnot|n't|\bcannot)\s+(?:an?\s+)?(?:PASS|FAIL)/i.test(reason);
  const inText = isNegated ? [] : [...reason.matchAll(VERDICT)].map(([, word = '']) => word);
  const words = new Set((onLines.length > 0 ? onLines : inText).map((word) => word.toLowerCase()));
  return words.size === 1 ? { passed: words.has('pass'), reason } : undefined;
}
