import { editJson, type Json, type JsonEditor, runAtOnce, runInSlices, type Steps, textOf } from '#json';
import { echoesOf } from './secret-parts';

/** What a model reads in place of a value that is hidden from it. */
export const HIDDEN = '[hidden]';
export const REDACTED = '[redacted]';

const NEVER_ENCODED = /^[\w.-]*$/;
/** A text up to this length is masked in one step. */
const SHORT_TEXT_CHARS = 4096;
const MATCHES_PER_STEP = 16_384;

export interface Redactor {
  text(text: string): string;
  /** Covers strings, keys and the digits of numbers. A number that held a secret becomes a string. */
  json(value: Json): Json;
  /** As `json`, in time slices. */
  jsonAsync(value: Json): Promise<Json>;
}

/** Replaces each secret, raw or encoded, with `[redacted]`. */
export function redactor(secretValues: string[]): Redactor {
  const forms = [...new Set(secretValues.flatMap(echoesOf).flatMap(encodedForms))];
  function* redact(value: Json): Steps<Json> {
    if (forms.length === 0) return value;
    const found = yield* new SearchableJson(value).find(forms);
    if (found.length === 0) return value;
    const mayMatch = (text: string): boolean => found.some((form) => text.includes(form));
    return yield* editJson(
      value,
      maskingEditor(mayMatch, (text) => maskText(text, found, REDACTED)),
    );
  }
  return {
    text: (text) => runAtOnce(maskText(text, forms, REDACTED)),
    json: (value) => runAtOnce(redact(value)),
    jsonAsync: (value) => runInSlices(redact(value)),
  };
}

/** A text as it is, and as the common JSON writers and URL encoders would write it. */
export function encodedForms(text: string): string[] {
  if (NEVER_ENCODED.test(text)) return [text];
  return [...new Set([text, ...jsonForms(text), ...percentForms(text.toWellFormed())])];
}

function jsonForms(text: string): string[] {
  const escaped = JSON.stringify(text).slice(1, -1);
  const ascii = escaped.replace(/[^ -~]/g, unicodeEscape);
  const dotNet = ascii.replace(/[<>&'+`]/g, unicodeEscape).replace(/(?<=\\u)[0-9a-f]{4}/g, upperCase);
  const go = escaped.replace(/[<>&]/g, unicodeEscape);
  return [escaped, ascii, dotNet, go, escaped.replaceAll('/', '\\/'), ascii.replaceAll('/', '\\/')];
}

function percentForms(text: string): string[] {
  const component = encodeURIComponent(text);
  const strict = component.replace(/[!'()*]/g, (mark) => `%${upperCase(mark.charCodeAt(0).toString(16))}`);
  const forms = [
    component,
    strict,
    strict.replaceAll('%2F', '/'),
    strict.replaceAll('%20', '+'),
    encodeURI(text),
    new URLSearchParams({ '': text }).toString().slice(1),
  ];
  return forms.flatMap((form) => [form, form.replace(/%[0-9A-F]{2}/g, (byte) => byte.toLowerCase())]);
}

function unicodeEscape(unit: string): string {
  return `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

function upperCase(text: string): string {
  return text.toUpperCase();
}

/** A value as one text, so that most masking ends with a quick search that finds nothing. */
export class SearchableJson {
  readonly text: string;
  private readonly hasEscapes: boolean;

  constructor(value: Json) {
    this.text = textOf(value);
    this.hasEscapes = typeof value !== 'string' && this.text.includes('\\');
  }

  /** The needles that may be in one of the value's strings, keys or numbers. The others are in none. */
  *find(needles: readonly string[]): Steps<string[]> {
    const found: string[] = [];
    let searched = 0;
    for (const needle of needles) {
      if (this.mayHold(needle)) found.push(needle);
      if (this.text.length > SHORT_TEXT_CHARS || ++searched % 1024 === 0) yield;
    }
    return found;
  }

  private mayHold(needle: string): boolean {
    if (!this.hasEscapes) return this.text.includes(needle);
    // Half a surrogate pair is escaped alone, but not beside its other half.
    return !needle.isWellFormed() || this.text.includes(JSON.stringify(needle).slice(1, -1));
  }
}

/** Applies `mask` to strings, keys and numbers at any depth. A short one is skipped unless `mayMatch`. */
export function maskingEditor(
  mayMatch: (text: string) => boolean,
  mask: (text: string) => Steps<string>,
): JsonEditor {
  const isClean = (text: string): boolean => text.length <= SHORT_TEXT_CHARS && !mayMatch(text);
  const maskAtOnce = (text: string): string => (isClean(text) ? text : runAtOnce(mask(text)));
  const editor: JsonEditor = {
    child: () => editor,
    key: maskAtOnce,
    number: maskAtOnce,
    string: (text) => (isClean(text) ? text : mask(text)),
  };
  return editor;
}

/** Puts the marker wherever one of the forms stands and `counts`. Forms that overlap become one marker. */
export function* maskText(
  text: string,
  forms: readonly string[],
  marker: string,
  counts: (text: string, start: number, end: number) => boolean = () => true,
): Steps<string> {
  /** For each position, the end of the longest match that starts there. */
  let ends: Uint32Array | undefined;
  let matches = 0;
  for (const form of forms) {
    for (let at = text.indexOf(form); at >= 0 && form !== ''; at = text.indexOf(form, at + form.length)) {
      if (++matches % MATCHES_PER_STEP === 0) yield;
      if (!counts(text, at, at + form.length)) continue;
      ends ??= new Uint32Array(text.length);
      ends[at] = Math.max(ends[at] as number, at + form.length);
    }
    if (text.length > SHORT_TEXT_CHARS) yield;
  }
  return ends ? textsBetween(text, ends).join(marker) : text;
}

function textsBetween(text: string, ends: Uint32Array): string[] {
  const kept: string[] = [];
  let done = 0;
  for (let start = 0; start < ends.length; start++) {
    const end = ends[start] as number;
    if (end > 0 && start >= done) kept.push(text.slice(done, start));
    done = Math.max(done, end);
  }
  kept.push(text.slice(done));
  return kept;
}
