/** Scripts that put no spaces between words, and Korean, whose words carry their particles. */
const UNSPACED =
  '\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}ー\\p{sc=Hangul}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}';
const UNSPACED_RUN = new RegExp(`[${UNSPACED}]+`, 'gu');
const IDEOGRAPH = /\p{sc=Han}/u;
const NOT_ASCII = /[^\0-\x7f]/;
/** Only these are accents. In other scripts a mark is a vowel. */
const ACCENTS = /[\u0300-\u036f\u0591-\u05c7\u064b-\u065f]/g;
const PLAIN_LETTERS: Record<string, string> = {
  ß: 'ss',
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ı: 'i',
  ς: 'σ',
};
const LETTERS_OR_DIGITS = /[\p{L}\p{M}\p{N}]+/gu;
/** An acronym with its plural, a word with its capital, or a number: `list`, `URLs`, `By`, `HTTP`, `2`. */
const WORD_PART = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+/gu;
const MAX_RUN_CHARS = 128;

/** English words that say nothing of a tool, so that a greeting finds none. */
const STOP_WORDS = new Set(
  `a about also am an and any are as at be been but by can could did do does for from had has have he hello her hey hi
  him his how i if in into is it its just kindly ll m me my no of ok okay on or our please re s she should so some t than
  thank thanks that the their them then there these they this those to us ve was we were what when where which who why will
  with would yes you your`.split(/\s+/),
);

/** Most runs of letters recur, and reading one anew is most of the work of indexing. */
const knownRuns = new Map<string, string[]>();
const MAX_KNOWN_RUNS = 20_000;

/** The words of a text or a name in any casing, in the form in which they are compared. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  const spaced = NOT_ASCII.test(text) ? takeUnspaced(text.normalize('NFKC'), words) : text;
  for (const run of spaced.match(LETTERS_OR_DIGITS) ?? [])
    words.push(...(knownRuns.get(run) ?? readRun(run)));
  return words;
}

function readRun(given: string): string[] {
  const run = copyOf(given.slice(0, MAX_RUN_CHARS));
  const plain = run.normalize('NFD').replace(ACCENTS, '');
  const parts = plain.match(WORD_PART) ?? [];
  // Whole too, so that "github" finds "GitHub".
  const words = (parts.length > 1 ? [...parts, plain] : parts)
    .map((part) => part.toLowerCase().replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter]!))
    .filter((word) => !STOP_WORDS.has(word))
    .map(stemOf);
  if (knownRuns.size === MAX_KNOWN_RUNS) knownRuns.clear();
  knownRuns.set(run, words);
  return words;
}

/** V8 keeps a whole text alive for as long as a piece that was cut from it. */
function copyOf(piece: string): string {
  return Buffer.from(piece).toString();
}

/** Stands for a tool's name as one word, so that naming a tool finds it before those with similar names. */
export function wholeNameOf(name: string): string {
  return `=${name.toLowerCase()}`;
}

/** A name as a phrase: `get HTTP Status` for `get_HTTPStatus`. */
export function spacedName(name: string): string {
  return (name.match(LETTERS_OR_DIGITS) ?? []).flatMap((run) => run.match(WORD_PART)!).join(' ');
}

/** Adds each pair of neighbouring characters, and each ideograph, which is often a word. Gives the other text. */
function takeUnspaced(text: string, words: string[]): string {
  return text.replace(UNSPACED_RUN, (run) => {
    const characters = [...run];
    characters.forEach((character, index) => {
      if (characters.length === 1 || IDEOGRAPH.test(character)) words.push(character);
      if (index > 0) words.push(characters[index - 1] + character);
    });
    return ' ';
  });
}

/** Takes off the common English endings. The result need not be a word, only the same for its forms. */
function stemOf(word: string): string {
  if (word.length < 3) return word;
  return word
    .replace(/(?<=..)ie[sd]$/, 'y')
    .replace(/(?<=.[^siu])s$/, '')
    .replace(/(?<=[aeiouy].*[^e]|...e(?=ing))(?:ing|ed)$/, '')
    .replace(/(?<=...[ts])ion$/, '')
    .replace(/(?<=...)e$/, '')
    .replace(/(?<=..)([b-df-hj-np-tv-z])\1$/, '$1');
}
