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
const HAS_PARTS = /.\p{Lu}|\p{N}/u;
const MAX_WORD_CHARS = 40;

/** English words that say nothing of a tool, so that a greeting finds none. */
const STOP_WORDS = new Set(
  `a about also am an and any are as at be been but by can could did do does for from had has have he hello her hey hi
  him his how i if in into is it its just kindly ll m me my no of ok okay on or our please re s she should so some t than
  thank thanks that the their them then there these they this those to us ve was we were what when where which who why will
  with would yes you your`.split(/\s+/),
);

/** The words of a text or a name in any casing, in the form in which they are compared. */
export function wordsOf(text: string): string[] {
  const words: string[] = [];
  const isAscii = !NOT_ASCII.test(text);
  const spaced = isAscii
    ? text
    : takeUnspaced(text.normalize('NFKC'), words).normalize('NFD').replace(ACCENTS, '');
  const add = (part: string): void => {
    const lower = part.slice(0, MAX_WORD_CHARS).toLowerCase();
    const word = isAscii ? lower : lower.replace(/[ßæœøłđıς]/g, (letter) => PLAIN_LETTERS[letter]!);
    if (!STOP_WORDS.has(word)) words.push(stemOf(word));
  };
  for (const run of spaced.match(LETTERS_OR_DIGITS) ?? []) {
    const parts = HAS_PARTS.test(run) ? run.match(WORD_PART)! : [];
    if (parts.length > 1) parts.forEach(add);
    // Whole too, so that "github" finds "GitHub".
    add(run);
  }
  return words;
}

/** Stands for a tool's name as one word, so that naming a tool finds it before those with similar names. */
export function wholeNameOf(name: string): string {
  return `=${name.toLowerCase()}`;
}

/** The query itself, and what looks like a name in it, such as `repos.get` or `listIssues`. */
export function wholeNamesIn(query: string): string[] {
  const compounds = (query.match(/\w(?:[\w.-]*\w)?/g) ?? []).filter((run) => /.[A-Z_.-]/.test(run));
  return [query.trim(), ...compounds].map(wholeNameOf);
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
