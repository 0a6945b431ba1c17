import type { Verdict } from '#contracts';

export type Opinion = Pick<Verdict, 'passed' | 'reason'>;

/** A line that is a verdict, or opens with one: "Pass.", "**Verdict:** fail", "FAIL - it was rude". */
const VERDICT_LINE =
  /^[\W_]*(?:(?:final )?(?:verdict|result|answer)[\W_]*)?(pass|fail)(?:ed)?[*_"' ]*(?:[.:,!–—-]|$)/i;
/** Or a line that closes with one as a sentence of its own: "It was polite. PASS". */
const CLOSING_VERDICT = /[.:!]\s+[*_]*(PASS|FAIL)(?:ED)?[*_.!]*$/;
/** As in "Passed: no" and `{"pass": false}`, where the word is only a label. */
const LABELLED =
  /\b(pass|fail)(?:ed)?["'*_ ]{0,4}[:=?]["'*_ ]{0,4}(true|false|yes|no)["'*_ ]{0,4}(?:[,.}]|$)/i;
const LINE_END_CHARS = 200;

/** Reads a verdict that is written in words. Gives nothing unless it is plainly one of the two. */
export function readVerdict(text: string): Opinion | undefined {
  const reason = text.trim();
  const [passed, ...others] = new Set(reason.split('\n').flatMap((line) => verdictsIn(line.trim())));
  return passed === undefined || others.length > 0 ? undefined : { passed, reason };
}

function verdictsIn(line: string): boolean[] {
  const isPass = (word: string): boolean => word.toLowerCase() === 'pass';
  const [, label, value] = LABELLED.exec(line) ?? [];
  if (label && value) return [isPass(label) === /true|yes/i.test(value)];
  const matches = [
    VERDICT_LINE.exec(line.slice(0, LINE_END_CHARS)),
    CLOSING_VERDICT.exec(line.slice(-LINE_END_CHARS)),
  ];
  return matches.flatMap((match) => (match?.[1] ? [isPass(match[1])] : []));
}
