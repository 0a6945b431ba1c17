import type { HiddenValue } from '#contracts';
import { isJsonNumber, isJsonObject, type Json, jsonEquals, mapValues, textOf } from '#json';
import { encodedForms, HIDDEN, maskJson, maskText } from '#placeholders';

/** A shorter value counts only as a whole word: "live" is not in "delivered". */
const MIN_CHARS_ANYWHERE = 8;
/** Anything shorter, and true, false and null, occurs by chance, so it counts only beside its name. */
const MIN_STRING_CHARS = 2;
const MIN_NUMBER_CHARS = 4;

/** In characters compared. Past it everything is hidden, so that no call can stall the others. */
const SEARCH_BUDGET = 2_000_000_000;
const COST_OF_STARTING_A_SEARCH = 200;

const WORD_BEFORE = /[\p{sc=Latin}\p{N}]$/u;
const WORD_AFTER = /^[\p{sc=Latin}\p{N}]/u;
const ESCAPE_BEFORE = /(?:%[0-9a-f]{2}|\\[nrt]|\\u[0-9a-f]{4})$/i;

/** Gives a function that puts `[hidden]` wherever a value repeats a hidden one, raw or encoded. */
export function echoMask(hidden: HiddenValue[]): (value: Json) => Json {
  if (hidden.length === 0) return (value) => value;
  const sought = [...new Set(hidden.flatMap((each) => distinctTextsIn(each.value)))].flatMap(encodedForms);
  let budget = SEARCH_BUDGET;
  const affords = (needles: number, texts: number, chars: number): boolean =>
    (budget -= needles * (chars + texts * COST_OF_STARTING_A_SEARCH)) >= 0;

  return (value) => {
    const texts = budget < 0 ? [] : textsIn(value);
    const whole = texts.join('\n');
    if (!affords(sought.length + hidden.length + COST_OF_STARTING_A_SEARCH, 1, whole.length)) return HIDDEN;
    const forms = sought.filter((form) => whole.includes(form));
    const named = hidden.filter(({ name }) => name && whole.includes(name));
    if (forms.length + named.length === 0) return value;
    if (!affords(forms.length + named.length, texts.length, whole.length)) return HIDDEN;

    const labels = named.flatMap(labelledPattern);
    const mask = (text: string): string =>
      labels.reduce(
        (masked, label) => masked.replace(label, `$1${HIDDEN}`),
        maskText(text, forms, HIDDEN, isEcho),
      );
    return maskJson(withoutNamedMembers(value, named), mask);
  };
}

function textsIn(value: Json): string[] {
  if (Array.isArray(value)) return value.flatMap(textsIn);
  if (!isJsonObject(value)) return [textOf(value)];
  return [...Object.keys(value), ...Object.values(value).flatMap(textsIn)];
}

function distinctTextsIn(value: Json): string[] {
  if (Array.isArray(value) || isJsonObject(value)) return Object.values(value).flatMap(distinctTextsIn);
  const text = textOf(value).trim();
  if (isJsonNumber(value) || /^\d+$/.test(text)) return text.length >= MIN_NUMBER_CHARS ? [text] : [];
  return typeof value === 'string' && text.length >= MIN_STRING_CHARS ? [text] : [];
}

function isEcho(text: string, start: number, end: number): boolean {
  if (end - start >= MIN_CHARS_ANYWHERE) return true;
  const before = text.slice(Math.max(0, start - 6), start);
  return (
    (!WORD_BEFORE.test(before) || ESCAPE_BEFORE.test(before)) && !WORD_AFTER.test(text.slice(end, end + 1))
  );
}

/** Finds a short value in `tier=3`, `"tier": 3` or `tier/3`. */
function labelledPattern({ name = '', value }: HiddenValue): RegExp[] {
  const text = textOf(value);
  if (text === '' || text.length > 'false'.length || distinctTextsIn(value).length > 0) return [];
  const [label, short] = [name, text].map((part) => part.replace(/[^\w\s]/g, '\\$&'));
  return [new RegExp(String.raw`((?<![A-Za-z0-9])${label}\W{1,6})${short}(?!\w)`, 'g')];
}

function withoutNamedMembers(value: Json, named: HiddenValue[]): Json {
  if (Array.isArray(value)) return value.map((item) => withoutNamedMembers(item, named));
  if (!isJsonObject(value)) return value;
  return mapValues(value, (member, key) => {
    // A value that went through a query string comes back as text.
    const repeats = (each: HiddenValue): boolean =>
      each.name === key && (jsonEquals(each.value, member) || textOf(each.value) === member);
    return named.some(repeats) ? HIDDEN : withoutNamedMembers(member, named);
  });
}
