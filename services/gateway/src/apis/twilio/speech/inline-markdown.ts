import MarkdownIt from 'markdown-it';

const markdown = new MarkdownIt();
// No link is followed, so each can be reduced to its text.
markdown.validateLink = () => true;

/** Text that reads the same whatever follows it. A leading "!" could begin an image. */
const PLAIN_START = /^(?!!)(?:(?!\p{Extended_Pictographic}|\ufe0f|\u20e3)[\p{L}\p{N}\p{M}.,!?:;'’%$€£-])*/u;
/** CommonMark would find emphasis in `2*3*4`, a dialling code, a URL or an e-mail address. */
const LITERALS = [
  /(?<=\d)\*+(?=\d)|(?<=[a-z\d)])\*(?=[a-z\d(])|\*\*(?=\d+\*[\d*]+#)/gi,
  /(?<=https?:\/\/)[^\s<>()[\]*`]*[\p{L}\p{N}/]/gu,
  // A leading underscore belongs to an emphasis if one follows the address too.
  /(?<![\w.+-])[\w.+-]+@(?![a-z\d.-]*_)|(?<=(?<![\w.+-])_+)[a-z\d][\w.+-]*@/gi,
];
/** In literal text, each of these is hidden behind a private character until the markup is gone. */
const MARKS = /[*_~`[<#]/g;
const HIDDEN_MARKS = /[\ue02a\ue05f\ue07e\ue060\ue05b\ue03c\ue023]/g;
const PRIVATE_AREA = 0xe000;
const EXCLAMATION_BEFORE_LINK = /(?<=[^\s[(*_])!\[/g;

const OPEN_CONSTRUCTS = [
  /(?<![*_\p{L}\p{N}])[*_][^*_\s]/u,
  /`/,
  /\[[^[\]]*$/,
  /\]\(/,
  /^\[\d+\]:$/,
  /<[a-z/][^<>]*$/,
];

/** Markup that the parser leaves: its other half is in another piece, or it is not CommonMark. */
const LEFTOVERS: [pattern: RegExp, replacement: string][] = [
  [/^\[\d+\]:\s+https?:\S+$|\[\^\w+\]|^#{2,}$|\*{2,}|~~|`/g, ''],
  [/(?<![\p{L}\p{N}])\[(\p{L}[^[\]]*)\]\[\w*\]/gu, '$1'],
  [/(?<![\p{L}\p{N}_])[*_]+(?=\p{L})|(?<![\p{L}\p{N}_])__(?=\p{N})/gu, ''],
  [/(?<=[\p{L}.,!?:])[*_]+(?![\p{L}\p{N}_])|(?<=\p{N})__(?![\p{L}\p{N}])/gu, ''],
  // Other tags stay, since Twilio passes SSML on to the voice.
  [/<\/?(?:b|i|u|em|strong|code)>/g, ''],
  [/<\/?(?:br|ul|ol|li) ?\/?>/g, ' '],
];
const EMOJI_SELECTOR = /\ufe0f|\u20e3|[\u{e0020}-\u{e007f}]/gu;
const EMOJI = /[\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}]\u200d?/gu;
/** Without these, a sum or a list of yeses and noes would mean something else. */
const SIGN_OF_EMOJI: Record<string, string> = {
  '➕': '+',
  '➖': '−',
  '✖': '×',
  '➗': '÷',
  '💲': '$',
  '🔟': '10',
  '✅': '✓',
  '✔': '✓',
  '❌': '✗',
  '❎': '✗',
};

export interface InlineReading {
  words: string;
  /** It has the start of a link, an emphasis or the like, which later text may complete. */
  isOpen: boolean;
}

export function plainStartOf(source: string): string {
  return PLAIN_START.exec(source)?.[0] ?? '';
}

/** Reads a part of one line. The words always begin with the source's plain start. */
export function readInline(source: string): InlineReading {
  if (plainStartOf(source) === source) return { words: source, isOpen: false };
  const guarded = LITERALS.reduce((rest, literal) => rest.replace(literal, hideMarks), source).replace(
    EXCLAMATION_BEFORE_LINK,
    '! [',
  );
  const tokens = markdown.parseInline(guarded, {})[0]?.children ?? [];
  const text = tokens
    .map(({ type, content }) => (type === 'code_inline' ? hideMarks(content) : content))
    .join('');
  const outsideCode = tokens.map(({ type, content }) => (type === 'code_inline' ? 'code' : content)).join('');
  const words = LEFTOVERS.reduce((rest, [pattern, replacement]) => rest.replace(pattern, replacement), text)
    .replace(EMOJI_SELECTOR, '')
    .replace(EMOJI, (emoji) => SIGN_OF_EMOJI[emoji] ?? ' ')
    .replace(HIDDEN_MARKS, (hidden) => String.fromCharCode(hidden.charCodeAt(0) - PRIVATE_AREA))
    .replace(/\s+/g, ' ')
    .trim();
  return { words, isOpen: OPEN_CONSTRUCTS.some((pattern) => pattern.test(outsideCode)) };
}

function hideMarks(text: string): string {
  return text.replace(MARKS, (mark) => String.fromCharCode(mark.charCodeAt(0) + PRIVATE_AREA));
}
