import type { HiddenValue } from '#contracts';
import { editJson, type Json, type JsonEditor, jsonEquals, parseStoredJson, runAtOnce } from '#json';
import { isJsonNumber, type Steps, stringifyJson, textOf } from '#json';
import { encodedForms, HIDDEN, maskingEditor, maskText, SearchableJson } from '#placeholders';
import { fileEditor } from './file-editor';

/** A shorter value counts only as a whole word: "live" is not in "delivered". */
export const MIN_CHARS_ANYWHERE = 8;
/** Anything shorter, and true, false and null, occurs by chance, so it counts only beside its name. */
const MIN_STRING_CHARS = 2;
const MIN_NUMBER_CHARS = 4;

/** In characters compared. Past it everything is hidden, which bounds the CPU time and memory of one call. */
const SEARCH_BUDGET = 2_000_000_000;
const COST_OF_STARTING_A_SEARCH = 200;
const COST_OF_KEEPING_A_FORM = 2000;

/** An error's message cuts a longer key short. */
const QUOTED_KEY_CHARS = 100;
/** A key of this form names a field, where any other may be data, such as an account's number. */
export const FIELD_NAME = /^[A-Za-z_$@][A-Za-z_-]*\d?$/;

const WORD_BEFORE = /[\p{sc=Latin}\p{N}]$/u;
const WORD_AFTER = /^[\p{sc=Latin}\p{N}]/u;
const ESCAPE_BEFORE = /(?:%[0-9a-f]{2}|\\[nrt]|\\u[0-9a-f]{4})$/i;

/** Gives a function that does `EchoMask.apply` in one piece. */
export function echoMask(hidden: HiddenValue[]): (value: Json) => Json {
  const mask = new EchoMask(hidden);
  return (value) => runAtOnce(mask.apply(value));
}

/** For an error's message, which may quote any key of a hidden value too. */
export function maskMessage(message: string, hidden: HiddenValue[]): Steps<Json> {
  return new EchoMask(hidden, { masksFieldNames: true }).apply(message);
}

/** Puts `[hidden]` wherever a value repeats a hidden one, raw or encoded. All its uses share one budget. */
export class EchoMask {
  private budget = SEARCH_BUDGET;
  /** The texts of the hidden values that have not been encoded yet, shortest last. */
  private unencoded?: string[];
  private readonly forms: string[] = [];

  constructor(
    private readonly hidden: HiddenValue[],
    private readonly options = { masksFieldNames: false },
  ) {}

  *apply(value: Json): Steps<Json> {
    const { hidden } = this;
    if (hidden.length === 0) return value;
    if (this.budget < 0) return HIDDEN;
    const searchable = new SearchableJson(value);
    const unencoded = (this.unencoded ??= yield* this.findTexts());
    yield* this.encodeUpTo(unencoded, searchable.text.length);
    const needles = this.forms.length + unencoded.length + hidden.length;
    if (!this.affords(needles + COST_OF_STARTING_A_SEARCH, searchable.text)) return HIDDEN;
    const forms = yield* searchable.find(this.forms);
    const names = new Set(yield* searchable.find(hidden.flatMap(({ name }) => name || [])));
    if (forms.length + names.size === 0) return value;
    const named = hidden.filter(({ name = '' }) => names.has(name));
    const masked = yield* editJson(value, this.editorFor(forms, named));
    return this.budget < 0 ? HIDDEN : masked;
  }

  private *findTexts(): Steps<string[]> {
    const texts = new Set<string>();
    const collect = (text: string, minChars: number): string => {
      if (text.trim().length >= minChars) texts.add(text.trim());
      return text;
    };
    const collector: JsonEditor = {
      child: () => collector,
      key: (key) => {
        if (this.options.masksFieldNames || !FIELD_NAME.test(key))
          for (const text of [key, key.slice(0, QUOTED_KEY_CHARS)]) collect(text, minCharsOf(text));
        return key;
      },
      string: (text) => collect(text, minCharsOf(text)),
      number: (digits) => collect(digits, MIN_NUMBER_CHARS),
    };
    for (const { value } of this.hidden) yield* editJson(value, collector);
    return [...texts].sort((a, b) => b.length - a.length);
  }

  /** A text of megabytes is slow to encode, and no shorter value can hold it. */
  private *encodeUpTo(unencoded: string[], maxChars: number): Steps<void> {
    while ((unencoded.at(-1)?.length ?? Infinity) <= maxChars && this.budget >= 0) {
      const encoded = encodedForms(unencoded.pop() as string);
      this.budget -= encoded.length * COST_OF_KEEPING_A_FORM;
      this.forms.push(...encoded);
      yield;
    }
  }

  private editorFor(forms: string[], named: HiddenValue[]): JsonEditor {
    const labels = named.flatMap(labelledPattern);
    const needles = [...forms, ...named.map(({ name = '' }) => name)];
    const mayMatch = (text: string): boolean =>
      this.affords(needles.length, text) && needles.some((needle) => text.includes(needle));
    const masking = maskingEditor(mayMatch, function* (text) {
      const masked = yield* maskText(text, forms, HIDDEN, isEcho);
      return labels.reduce((rest, label) => rest.replace(label, `$1${HIDDEN}`), masked);
    });
    const namedMembers = new Map<string | number, JsonEditor>();
    const editor: JsonEditor = {
      ...masking,
      key: (key) => (key === 'file' ? key : masking.key!(key)),
      child: (step) => namedMembers.get(step) ?? editor,
    };
    namedMembers.set('file', fileEditor(editor));
    for (const { name = '', value } of named) {
      const [earlier, repeats] = [namedMembers.get(name), repetitionTest(value)];
      namedMembers.set(name, {
        ...(earlier ?? editor),
        replace: (json) => (repeats(json) ? HIDDEN : earlier?.replace?.(json)),
      });
    }
    return editor;
  }

  private affords(needles: number, text: string): boolean {
    return (this.budget -= needles * (text.length + COST_OF_STARTING_A_SEARCH)) >= 0;
  }
}

export function minCharsOf(text: string): number {
  return /^\d+$/.test(text.trim()) ? MIN_NUMBER_CHARS : MIN_STRING_CHARS;
}

/** Gives a test of whether some JSON is this value. One that went through a query string comes back as text. */
function repetitionTest(value: Json): (json: string) => boolean {
  const [own, asText] = [stringifyJson(value), stringifyJson(textOf(value))];
  // Equal values differ in length only by how long numbers are written, so far longer JSON need not be read.
  const longest = 2 * own.length + 512;
  return (json) =>
    json === own || json === asText || (json.length <= longest && jsonEquals(value, parseStoredJson(json)));
}

export function isEcho(text: string, start: number, end: number): boolean {
  if (end - start >= MIN_CHARS_ANYWHERE) return true;
  const before = text.slice(Math.max(0, start - 6), start);
  return (
    (!WORD_BEFORE.test(before) || ESCAPE_BEFORE.test(before)) && !WORD_AFTER.test(text.slice(end, end + 1))
  );
}

/** Finds a short value in `tier=3`, `"tier": 3` or `tier/3`. */
export function labelledPattern({ name = '', value }: HiddenValue): RegExp[] {
  const text = textOf(value);
  if (text === '' || text.length > 'false'.length) return [];
  const isLongEnough = isJsonNumber(value)
    ? text.length >= MIN_NUMBER_CHARS
    : typeof value === 'string' && text.trim().length >= minCharsOf(text);
  if (isLongEnough) return [];
  const [label, short] = [name, text].map((part) => part.replace(/[^\w\s]/g, '\\$&'));
  return [new RegExp(String.raw`((?<![A-Za-z0-9])${label}\W{1,6})${short}(?!\w)`, 'g')];
}
