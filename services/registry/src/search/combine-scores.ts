/** How much of a combined score comes from words. The rest comes from meaning. */
const SHARE_OF_WORDS = 0.5;

/**
 * Mixes two scores of each tool, each from 0 to 1 for the best. Models differ in how similar they find unrelated
 * texts, so a similarity counts from the mean. A tool without one, which is NaN, is scored by its words alone.
 */
export function combineScores(ofWords: Float32Array, similarities: Float32Array): Float32Array {
  let [bestWords, best, sum, count] = [0, 0, 0, 0];
  for (let index = 0; index < ofWords.length; index++) {
    bestWords = Math.max(bestWords, ofWords[index]!);
    const similarity = similarities[index]!;
    if (Number.isNaN(similarity)) continue;
    best = Math.max(best, similarity);
    sum += similarity;
    count++;
  }
  const mean = count > 1 ? Math.max(0, sum / count) : 0;
  return ofWords.map((score, index) => {
    const byWords = score / (bestWords || 1);
    const similarity = similarities[index]!;
    if (Number.isNaN(similarity)) return byWords;
    const byMeaning = similarity > mean ? (similarity - mean) / (best - mean) : 0;
    return SHARE_OF_WORDS * byWords + (1 - SHARE_OF_WORDS) * byMeaning;
  });
}
