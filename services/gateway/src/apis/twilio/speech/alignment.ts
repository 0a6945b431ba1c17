/** Only the end of Twilio's report of played text is matched against what was sent. These limits bound that work. */
const COMPARED_LETTERS = 200;
const SEARCHED_LETTERS = 20_000;
const MID_SENTENCE_COST = 0.5;

export interface Letter {
  letter: string;
  startsSentence: boolean;
}

/** What survives of a character when speech is reported back: no spacing, punctuation, case or accent. */
export function lettersOf(character: string): string[] {
  return (
    character
      .normalize('NFKD')
      .toLowerCase()
      .replace('ς', 'σ')
      .match(/[\p{L}\p{N}]/gu) ?? []
  );
}

/**
 * How many of the sent letters come before the end of a report on them. The report may start anywhere, and
 * may have letters missing or added. Of equal fits the earliest wins, which errs towards less having been heard.
 */
export function endOfReport(sent: readonly Letter[], report: string, atLeast = 0): number {
  const reported = [...report.slice(-SEARCHED_LETTERS)].flatMap(lettersOf).slice(-COMPARED_LETTERS);
  const searched = sent.slice(0, atLeast + SEARCHED_LETTERS);
  // costs[n] is the least number of letters to add or drop so that the report so far ends after n sent ones.
  let costs = Float32Array.from({ length: searched.length + 1 }, (_, n) =>
    n === 0 || searched[n]?.startsSentence ? 0 : MID_SENTENCE_COST,
  );
  for (const letter of reported) {
    const next = costs.map((cost) => cost + 1);
    for (let n = 1; n < next.length; n++) {
      const matched = searched[n - 1]!.letter === letter ? costs[n - 1]! : Infinity;
      next[n] = Math.min(next[n]!, next[n - 1]! + 1, matched);
    }
    costs = next;
  }
  let end = atLeast;
  for (let n = atLeast; n < costs.length; n++) if (costs[n]! < costs[end]!) end = n;
  return end;
}
