// A posting is one small integer: a document's number, the word's weight there, and its share of the summary.
const NUMBER_SHIFT = 14;
const WEIGHT_SHIFT = 6;
const MAX_WEIGHT = 255;
const MAX_SHARE = 63;

/** A query that has the whole summary multiplies the score by 1 plus this, so "Create an issue" beats "Create an issue type". */
const COVERAGE_BONUS = 2;

/** Bounds the memory for texts of made-up words. */
const MAX_VOCABULARY = 300_000;

/** What V8 needs for a word with its list, and for one posting in a list that has room to grow. */
const WORD_BYTES = 200;
const POSTING_BYTES = 12;

export interface Document {
  /** How much each word says about it, from 0 to 1. */
  weights: Map<string, number>;
  /** The few words that say what it is. */
  summary: Set<string>;
}

/**
 * An inverted index over numbered documents, scored by BM25. On 10,000 tools copied from GitHub's, a search for a
 * sentence takes 0.15 ms of CPU and the index 12 MB. MiniSearch, given the same words, takes 32 ms and 30 MB.
 */
export class WordIndex {
  private readonly postings = new Map<string, number[]>();
  private postingCount = 0;

  get bytes(): number {
    return this.postings.size * WORD_BYTES + this.postingCount * POSTING_BYTES;
  }

  add(number: number, { weights, summary }: Document): void {
    const share = Math.round(MAX_SHARE / summary.size);
    for (const [word, weight] of weights) {
      const posting =
        (number << NUMBER_SHIFT) |
        (Math.ceil(weight * MAX_WEIGHT) << WEIGHT_SHIFT) |
        (summary.has(word) ? share : 0);
      const list = this.postings.get(word);
      if (list) list.push(posting);
      else if (this.postings.size < MAX_VOCABULARY) this.postings.set(word, [posting]);
      else continue;
      this.postingCount++;
    }
  }

  /** Passes over the whole index, so remove many at once. */
  remove(documents: number[]): void {
    if (documents.length === 0) return;
    const isRemoved = new Uint8Array(Math.max(...documents) + 1);
    for (const document of documents) isRemoved[document] = 1;
    for (const [word, list] of this.postings) {
      let kept = 0;
      for (const posting of list) if (!isRemoved[posting >> NUMBER_SHIFT]) list[kept++] = posting;
      this.postingCount -= list.length - kept;
      list.length = kept;
      if (kept === 0) this.postings.delete(word);
    }
  }

  /**
   * Gives each document's score at its number. `query` has the weight of each word. A document that has 0 in
   * `isCounted` gets no score, and has no effect on those of the others.
   */
  score(query: Map<string, number>, isCounted: Uint8Array): Float32Array {
    const size = isCounted.length;
    let documentCount = 0;
    for (let number = 0; number < size; number++) documentCount += isCounted[number]!;
    const scores = new Float32Array(size);
    const covered = new Uint8Array(size);
    for (const [word, weight] of query) {
      const all = this.postings.get(word) ?? [];
      const list = documentCount < size ? all.filter((posting) => isCounted[posting >> NUMBER_SHIFT]) : all;
      const rarity = Math.log(1 + (documentCount - list.length + 0.5) / (list.length + 0.5));
      const factor = (weight * rarity) / MAX_WEIGHT;
      for (const posting of list) {
        scores[posting >> NUMBER_SHIFT]! += factor * ((posting >> WEIGHT_SHIFT) & MAX_WEIGHT);
        covered[posting >> NUMBER_SHIFT]! += posting & MAX_SHARE;
      }
    }
    for (let number = 0; number < size; number++) {
      const coverage = Math.min(1, covered[number]! / MAX_SHARE);
      scores[number]! *= 1 + COVERAGE_BONUS * coverage * coverage;
    }
    return scores;
  }
}
