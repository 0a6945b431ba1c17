/** A posting is one small integer: a document's number, and in its low bits the word's weight there. */
const WEIGHT_BITS = 10;
const MAX_WEIGHT = 2 ** WEIGHT_BITS - 1;

/** Bounds the memory for texts of made-up words. GitHub's 1,200 operations have about 3,000. */
const MAX_VOCABULARY = 300_000;

/** What V8 needs for a word with its list, and for one posting in a list that has room to grow. */
const WORD_BYTES = 200;
const POSTING_BYTES = 12;

/** An inverted index over numbered documents, scored by BM25. */
export class WordIndex {
  private readonly postings = new Map<string, number[]>();
  private postingCount = 0;

  get bytes(): number {
    return this.postings.size * WORD_BYTES + this.postingCount * POSTING_BYTES;
  }

  /** Each weight is from 0 to 1. */
  add(document: number, weights: Map<string, number>): void {
    for (const [word, weight] of weights) {
      const posting = (document << WEIGHT_BITS) | Math.ceil(weight * MAX_WEIGHT);
      const list = this.postings.get(word);
      if (list) list.push(posting);
      // A copy, since V8 would otherwise keep alive the whole text that the word was cut from.
      else if (this.postings.size < MAX_VOCABULARY)
        this.postings.set(Buffer.from(word).toString(), [posting]);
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
      for (const posting of list) if (!isRemoved[posting >> WEIGHT_BITS]) list[kept++] = posting;
      this.postingCount -= list.length - kept;
      list.length = kept;
      if (kept === 0) this.postings.delete(word);
    }
  }

  /** Adds each document's score to `scores`, at its number. */
  score(words: string[], documentCount: number, scores: Float32Array): void {
    for (const word of new Set(words)) {
      const list = this.postings.get(word) ?? [];
      const rarity = Math.log(1 + (documentCount - list.length + 0.5) / (list.length + 0.5)) / MAX_WEIGHT;
      for (const posting of list) scores[posting >> WEIGHT_BITS]! += rarity * (posting & MAX_WEIGHT);
    }
  }
}
