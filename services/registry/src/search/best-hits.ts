import type { IndexedTool, Scored } from './tool-index';

interface Hit {
  tool: IndexedTool;
  score: number;
}

/** The best first, and by name among equals. None has the score 0. */
export function bestHits(
  { tools, scores }: Scored,
  limit: number,
  accepts: (tool: IndexedTool) => boolean,
): Hit[] {
  const hits: Hit[] = [];
  let least = Number.MIN_VALUE;
  for (let number = 0; number < scores.length; number++) {
    const score = scores[number]!;
    if (score < least) continue;
    const tool = tools[number]!;
    let place = hits.length;
    while (place > 0 && isBefore(score, tool, hits[place - 1]!)) place--;
    if (place >= limit || !accepts(tool)) continue;
    hits.splice(place, 0, { tool, score });
    if (hits.length > limit) hits.pop();
    if (hits.length === limit) least = hits.at(-1)!.score;
  }
  return hits;
}

function isBefore(score: number, { name }: IndexedTool, other: Hit): boolean {
  return score > other.score || (score === other.score && name < other.tool.name);
}
