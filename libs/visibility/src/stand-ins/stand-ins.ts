import { entriesOf, isJsonObject, type Json, objectOf, ownValue, parseStoredJson } from '#json';
import { type Steps, stringifyJson, textOf } from '#json';
import { HIDDEN } from '#placeholders';
import { labelledPattern } from '../call-result/echoes';
import { EchoIndex } from './echo-index';
import type { HiddenValues } from './hidden-values';
import { type NamedScalar, type Scalar, withText } from './scalars';
import { type Random, scramble } from './scramble';
import type { SearchBudget } from './search-budget';

/** There are few texts of one or two characters, so all of them may be taken. */
const MAX_DRAWS = 20;

/** Values to look for: by their text, or beside their names where they are too short for that. */
class Sought {
  readonly index: EchoIndex;
  readonly short = new Map<string, { name: string; text: string; pattern: RegExp }>();

  constructor(values: NamedScalar[], budget: SearchBudget) {
    this.index = new EchoIndex(budget);
    for (const { name, value } of values) {
      const text = textOf(value);
      if (typeof value !== 'boolean') this.index.add(text);
      const [pattern] = name ? labelledPattern({ name, value }) : [];
      if (name && pattern) this.short.set(`${name}=${text}`, { name, text, pattern });
    }
  }
}

/** Puts random values of the same type and shape in place of hidden ones: the same one for the same value. */
export class StandIns {
  private readonly chosen = new Map<string, string>();
  private readonly taken = new Set<string>();
  private readonly everywhere: Sought;

  constructor(
    private readonly hidden: HiddenValues,
    private readonly random: Random,
  ) {
    this.everywhere = new Sought(hidden.soughtEverywhere(), hidden.budget);
  }

  /** The stand-in for a scalar's text. */
  of(text: string): string {
    const core = text.trim();
    if (core === '') return text;
    const standIn = this.chosen.get(core) ?? this.draw(core);
    return text.replace(core, () => standIn);
  }

  /** For a value whose random stand-in does not fit a schema. */
  choose(text: string, standIn: string): void {
    this.chosen.set(text.trim(), standIn.trim());
    this.taken.add(standIn.trim());
  }

  /** Replaces what `visible` lacks, and each echo of a hidden value. `alsoSought` counts in this value alone. */
  replace<T extends Json>(value: T, visible: Json = value, alsoSought: NamedScalar[] = []): Steps<T> {
    const sought =
      alsoSought.length > 0
        ? [this.everywhere, new Sought(alsoSought, this.hidden.budget)]
        : [this.everywhere];
    return this.inValue(value, visible, '', sought) as Steps<T>;
  }

  /** The hidden values that `replace` finds in these texts. */
  *echoedIn(texts: string[]): Steps<string[]> {
    return (yield* this.everywhere.index.find(texts.join('\n'))).map(({ text }) => text);
  }

  private draw(text: string): string {
    let standIn = scramble(text, this.random);
    const isUsed = (): boolean => standIn === text || this.taken.has(standIn) || this.hidden.has(standIn);
    for (let draws = 1; draws < MAX_DRAWS && isUsed(); draws++) standIn = scramble(text, this.random);
    this.choose(text, standIn);
    return standIn;
  }

  /** Where `visible` is undefined, all of the value is hidden. */
  private *inValue(value: Json, given: Json | undefined, name: string, sought: Sought[]): Steps<Json> {
    const visible = given === HIDDEN && value !== HIDDEN ? undefined : given;
    if (value === null) return null;
    if (Array.isArray(value)) {
      const items: Json[] = [];
      for (const [index, item] of value.entries())
        items.push(yield* this.inValue(item, (visible as Json[] | undefined)?.[index], name, sought));
      return items;
    }
    if (!isJsonObject(value)) return yield* this.inScalar(value, visible, name, sought);
    yield;
    const members: [string, Json][] = [];
    for (const [key, member] of entriesOf(value)) {
      const seen = isJsonObject(visible) ? ownValue(visible, key) : undefined;
      members.push([yield* this.inKey(key, visible, sought), yield* this.inValue(member, seen, key, sought)]);
    }
    return objectOf(members);
  }

  private *inKey(key: string, visible: Json | undefined, sought: Sought[]): Steps<string> {
    if (visible === undefined && this.hidden.isDataKey(key)) return this.of(key);
    return this.hidden.isNamedInDefinitions(key) ? key : yield* this.inText(key, sought);
  }

  private *inScalar(value: Scalar, visible: Json | undefined, name: string, sought: Sought[]): Steps<Scalar> {
    const text = textOf(value);
    if (visible === undefined || sought.some(({ short }) => short.has(`${name}=${text}`)))
      return withText(value, this.of(text));
    if (typeof value === 'boolean') return value;
    // A path has reached into the JSON that the string holds.
    if (typeof value === 'string' && typeof visible === 'string' && visible !== value)
      return stringifyJson(
        yield* this.inValue(parseStoredJson(value), parseStoredJson(visible), name, sought),
      );
    const replaced = yield* this.inText(text, sought);
    return replaced === text ? value : withText(value, replaced);
  }

  private *inText(given: string, sought: Sought[]): Steps<string> {
    const found = [];
    for (const { index } of sought) found.push(yield* index.find(given));
    const echoes = found.flat().sort((a, b) => a.start - b.start || b.form.length - a.form.length);
    let [result, done] = ['', 0];
    for (const { start, form, text } of echoes) {
      if (start < done) continue;
      result += given.slice(done, start) + encodedAs(form, text, this.of(text));
      done = start + form.length;
    }
    result += given.slice(done);
    const { budget } = this.hidden;
    for (const { short } of sought) {
      for (const { name, text, pattern } of short.values()) {
        budget.spend(result.length);
        if (budget.isPauseDue()) yield;
        if (result.includes(name))
          result = result.replace(pattern, (_, label: string) => label + this.of(text));
      }
    }
    return result;
  }
}

/** Writes the stand-in as `form` writes `text`. */
function encodedAs(form: string, text: string, standIn: string): string {
  if (form === text) return standIn;
  return form.includes('\\')
    ? stringifyJson(standIn).slice(1, -1)
    : encodeURIComponent(standIn.toWellFormed());
}
