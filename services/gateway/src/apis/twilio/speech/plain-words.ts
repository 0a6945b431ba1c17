import { plainStartOf, readInline } from './inline-markdown';

/** How much is held back for the end of a link, an emphasis or a line's markers. */
const HELD_WORDS = 16;
const HELD_CHARS = 2000;
/** Over 20 minutes of speech. What follows is passed on as it is, which bounds the work. */
const CONVERTED_CHARS = 20_000;

/** A line that ends while it still matches is a rule, a table's divider or a code fence. */
const ONLY_MARKERS = /^[\s>#*+\-_=`~|:•]*(?:\[[ xX]?\]?)?$|^\s*(?:```|~~~)(?:[a-z][\w+#-]*)?\s*$/i;
/** Before a number, ">" is likelier to compare than to quote. */
const BLOCK_MARKERS = /^\s*(?:(?:>(?!=|\s?[\d\p{Sc}])|[-*+•]\s|#{1,6}\s)\s*)*(?:\[[ xX]\]\s)?/u;
/** Chinese and Japanese have no spaces at which to stop. */
const WIDE_PUNCTUATION = /[。、，！？]/;
const ENDS_IN_PAUSE = /[\p{Terminal_Punctuation}…>]/u;
const LETTER = /[\p{L}\p{N}]/u;

/** From the shortest pause to the longest. */
const GAPS = {
  none: { punctuation: '', space: '' },
  word: { punctuation: '', space: ' ' },
  cell: { punctuation: ',', space: ' ' },
  line: { punctuation: '.', space: '\n' },
};
type Gap = keyof typeof GAPS;
const GAP_ORDER = Object.keys(GAPS);

export interface Words {
  text: string;
  /** For each index of the text, where the Markdown is to be cut if it was not heard. */
  offsets: number[];
}

/**
 * Turns Markdown that arrives in pieces into words for a voice. The words do not depend on how it was divided,
 * and only text that may yet prove to be markup is held back.
 */
export class PlainWords {
  /** The offset in the Markdown up to which words have been given out. */
  givenThrough: number;
  private readCount = 0;
  /** The start of the line, for as long as it could be all markers. */
  private lineStart?: string = '';
  private phrase = { source: '', start: 0, cutAt: 0, wordCount: 0, givenChars: 0 };
  private gap: Gap = 'none';
  private lastGiven = '';
  private ready: Words = { text: '', offsets: [] };

  /** @param start The offset of the first piece in the whole text. */
  constructor(private readonly start = 0) {
    this.givenThrough = start;
  }

  push(piece: string): Words {
    for (let index = 0; index < piece.length; index++) {
      const character = piece[index]!;
      const offset = this.start + this.readCount++;
      if (this.readCount === CONVERTED_CHARS) this.endPhrase();
      if (this.readCount < CONVERTED_CHARS) this.read(character, offset);
      else this.passOn(character, offset);
    }
    const plain = plainStartOf(this.phrase.source);
    this.givePhrase(plain, plain.length);
    return this.take();
  }

  /** Gives what was held back. Any further piece begins a new text. */
  end(): Words {
    this.endLine();
    this.lastGiven = '';
    return this.take();
  }

  private read(character: string, offset: number): void {
    if (character === '\n') return this.endLine();
    if (this.lineStart === undefined) return this.readInLine(character, offset);
    const line = (this.lineStart += character);
    if (line.length < HELD_CHARS && ONLY_MARKERS.test(line)) return;
    this.lineStart = undefined;
    for (let index = BLOCK_MARKERS.exec(line)![0].length; index < line.length; index++) {
      this.readInLine(line[index]!, offset + 1 - line.length + index);
    }
  }

  private passOn(character: string, offset: number): void {
    this.give(character, [offset]);
    this.givenThrough = offset + 1;
  }

  private readInLine(character: string, offset: number): void {
    const isCellEnd = character === '|' && !this.phrase.source.endsWith('\\');
    if ((isCellEnd || /\s/.test(character)) && this.endPhraseUnlessOpen()) {
      return this.widenGap(isCellEnd ? 'cell' : 'word');
    }
    const { phrase } = this;
    if (phrase.source === '') Object.assign(phrase, { start: offset, cutAt: this.givenThrough });
    phrase.source += character;
    if (phrase.source.length >= HELD_CHARS) this.endPhrase();
    else if (WIDE_PUNCTUATION.test(character)) this.endPhraseUnlessOpen();
  }

  private endLine(): void {
    this.endPhrase();
    this.lineStart = '';
    this.widenGap('line');
  }

  private endPhraseUnlessOpen(): boolean {
    const { words, isOpen } = readInline(this.phrase.source);
    if (isOpen && ++this.phrase.wordCount < HELD_WORDS) return false;
    this.endPhrase(words);
    return true;
  }

  private endPhrase(words = readInline(this.phrase.source).words): void {
    const { source } = this.phrase;
    const isPower = source === '**' && /\d/.test(this.lastGiven) && this.gap === 'word';
    this.givePhrase(isPower ? source : words, source.length);
    this.phrase = { source: '', start: 0, cutAt: 0, wordCount: 0, givenChars: 0 };
  }

  /** `words` stand for the first `length` characters of the phrase. */
  private givePhrase(words: string, length: number): void {
    const { source, start, cutAt, givenChars } = this.phrase;
    if (words.length > givenChars) {
      const offsets = placesOf(words, source).map((place) => (place === 0 ? cutAt : start + place));
      this.phrase.givenChars = words.length;
      this.give(words.slice(givenChars), offsets.slice(givenChars));
    }
    if (words !== '') this.givenThrough = Math.max(this.givenThrough, start + length);
  }

  private give(text: string, offsets: number[]): void {
    const { punctuation, space } = GAPS[this.lastGiven === '' ? 'none' : this.gap];
    const pause = (ENDS_IN_PAUSE.test(this.lastGiven) ? '' : punctuation) + space;
    this.ready.text += pause + text;
    this.ready.offsets.push(...Array.from(pause, () => this.givenThrough), ...offsets);
    this.gap = 'none';
    this.lastGiven = text.at(-1)!;
  }

  private widenGap(gap: Gap): void {
    if (GAP_ORDER.indexOf(gap) > GAP_ORDER.indexOf(this.gap)) this.gap = gap;
  }

  private take(): Words {
    const { ready } = this;
    this.ready = { text: '', offsets: [] };
    return ready;
  }
}

export function plainWordsOf(markdown: string): string {
  const words = new PlainWords();
  return words.push(markdown).text + words.end().text;
}

/** How much of the source comes before each index of its words. Marks before a word count as part of it. */
function placesOf(words: string, source: string): number[] {
  let [found, place, isInWord] = [0, 0, false];
  return words.split('').map((character) => {
    const before = place;
    found = source.indexOf(character, found) + 1 || found;
    isInWord = character !== ' ' && (isInWord || LETTER.test(character));
    if (isInWord) place = found;
    return before;
  });
}
