import {
  ARGUMENT_KEYS,
  DEEPSEEK_TAG_PREFIX,
  FENCES,
  IGNORED_KEYS,
  NAME_KEYS,
  OPENING_MARKERS,
  WRAPPER_KEYS,
} from './call-markup';
import type { Callable } from './written-calls';

/** Calls in text are parsed in one piece, so a longer text is taken for an answer. */
const MAX_CALL_CHARS = 128 * 1024;
/** More than any opening has. */
const HEAD_CHARS = 512;
/** Many answers in JSON begin with these fields too, so the first other field decides. */
const IGNORED_FIELDS = new RegExp(`(?<=^\\[?\\{)(?:"(?:${IGNORED_KEYS.join('|')})":[^,{[]*,)+`);
const OPEN_IGNORED_FIELD = new RegExp(`^\\[?\\{"(?:${IGNORED_KEYS.join('|')})":[^,{[]*$`);

/** How a text that is a call can begin, without its white space. */
function openingsOf(names: string[]): string[] {
  const written = names.flatMap((name) => [name, `functions.${name}`]);
  const objects = [
    ...ARGUMENT_KEYS.flatMap((key) => [`{"${key}":{`, `{"${key}":"{`]),
    ...WRAPPER_KEYS.flatMap((key) => [`{"${key}":{`, `{"${key}":[`]),
    ...IGNORED_KEYS.map((key) => `{"${key}":`),
    ...NAME_KEYS.flatMap((key) => written.map((name) => `{"${key}":"${name}"`)),
  ];
  return [
    ...OPENING_MARKERS,
    `<${DEEPSEEK_TAG_PREFIX}`,
    '<function=',
    '<invokename=',
    ...objects.flatMap((opening) => [opening, `[${opening}`]),
    ...names.map((name) => `[${name}(`),
  ];
}

/** Holds a reply's text back for as long as it may be a call. Other text passes at its first character or so. */
export class PossibleCall {
  /** All of the text so far, unless it has gone out. */
  held = '';
  private state: 'undecided' | 'holding' | 'passing';
  private head = '';
  private openings?: string[];

  constructor(private readonly callable: Callable) {
    this.state = callable.size > 0 ? 'undecided' : 'passing';
  }

  /** Gives the text that may go out now. */
  push(delta: string): string {
    if (this.state === 'passing') return delta;
    this.held += delta;
    if (this.held.length > MAX_CALL_CHARS) this.state = 'passing';
    else if (this.state === 'undecided') this.decide(delta.replace(/\s+/g, ''));
    if (this.state !== 'passing') return '';
    const { held } = this;
    this.held = '';
    return held;
  }

  private decide(added: string): void {
    if (!added) return;
    const head = (this.head = (this.head + added).slice(0, HEAD_CHARS));
    const openings = /^[`<[{]/.test(head) ? (this.openings ??= openingsOf([...this.callable.keys()])) : [];
    const unfenced = head
      .slice(FENCES.find((fence) => head.startsWith(fence))?.length)
      .replace(IGNORED_FIELDS, '');
    if (OPEN_IGNORED_FIELD.test(unfenced) && head.length < HEAD_CHARS) return;
    const mayGrowInto = (whole: string[], start: string): boolean =>
      whole.some((one) => one.startsWith(start));
    if (openings.some((opening) => unfenced.startsWith(opening))) this.state = 'holding';
    else if (!mayGrowInto(FENCES, head) && !mayGrowInto(openings, unfenced)) this.state = 'passing';
  }
}
