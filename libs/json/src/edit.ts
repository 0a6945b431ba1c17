import type { Json } from './json-value';
import { normalise } from './normalise';
import { parseStoredJson } from './parse';
import { type Steps, TOKENS_PER_STEP } from './steps';
import { stringifyJson } from './stringify';
import { TextEdit } from './text-edit';
import { Tokenizer } from './tokenizer';

export const REMOVE = Symbol('remove');

/** What to change at one place in a value. */
export interface JsonEditor {
  /** The editor for a member or an item. Without one, it stays as it is. */
  child?(step: string | number): JsonEditor | undefined;
  /** The new name of one of this object's keys. */
  key?(key: string): string;
  string?(text: string): string | Steps<string>;
  /** A number whose digits are changed becomes a string. */
  number?(digits: string): string;
  /** Given a member's or an item's JSON before any change, it may put a string in its place, or remove it. */
  replace?(json: string): string | typeof REMOVE | undefined;
}

/** A changed copy, or the value itself if nothing changed. It works on the text, so a lazy value is never built. */
export function* editJson(value: Json, editor: JsonEditor): Steps<Json> {
  if (typeof value === 'string') {
    const edited = editor.string?.(value) ?? value;
    return typeof edited === 'string' ? edited : yield* edited;
  }
  const pass = new EditPass(stringifyJson(value), editor);
  yield* pass.run();
  if (!pass.hasChanges) return value;
  const text = pass.edit.result();
  yield;
  // Two keys may have been given the same name.
  return parseStoredJson(pass.hasNewKeys ? yield* normalise(text, Infinity) : text);
}

/** The value being read at one depth. */
interface Place {
  editor?: JsonEditor;
  /** Where it starts in the source. */
  start: number;
  /** Where it starts in the result. */
  offset: number;
  /** Where the comma and key that belong to it start in the result. */
  memberOffset: number;
  /** For an array or object: the members met so far, and how many of them stay. */
  members: number;
  kept: number;
}

class EditPass {
  readonly edit: TextEdit;
  hasChanges = false;
  hasNewKeys = false;
  private readonly tokens: Tokenizer;
  /** The open arrays and objects, then the value inside the innermost. */
  private readonly places: Place[];
  private isAfterKey = false;

  constructor(text: string, editor: JsonEditor) {
    this.tokens = new Tokenizer(text);
    this.edit = new TextEdit(text);
    this.places = [{ editor, start: 0, offset: 0, memberOffset: 0, members: 0, kept: 0 }];
  }

  *run(): Steps<void> {
    const { tokens, places } = this;
    for (let token = tokens.next(), count = 1; token !== 'end'; token = tokens.next(), count++) {
      if (count % TOKENS_PER_STEP === 0) yield;
      const isOpening = token === 'array' || token === 'object';
      const depth = isOpening ? tokens.depth - 1 : tokens.depth;
      // Inside a value that has no editor.
      if (depth >= places.length && !places[places.length - 1]?.editor) continue;
      if (token === 'key') this.beginMember(tokens.string());
      else if (token === 'close') this.endValue();
      else {
        if (depth > 0 && !this.isAfterKey) this.beginMember();
        const editor = this.beginValue();
        if (token === 'string' && editor?.string) {
          const text = tokens.string();
          const edited = editor.string(text);
          this.change(text, typeof edited === 'string' ? edited : yield* edited);
        } else if (token === 'number' && editor?.number) {
          this.change(tokens.source(), editor.number(tokens.source()));
        }
        if (!isOpening) this.endValue();
      }
    }
  }

  private beginMember(key?: string): void {
    const { tokens, edit } = this;
    const parent = this.places[this.places.length - 1] as Place;
    const commaStart = tokens.start - tokens.separator.length;
    const memberOffset = edit.offsetOf(commaStart);
    if (parent.members > 0 && parent.kept === 0) edit.replace(commaStart, tokens.start, '');
    const editor = parent.editor?.child?.(key ?? parent.members);
    parent.members++;
    parent.kept++;
    this.places.push({ editor, start: 0, offset: 0, memberOffset, members: 0, kept: 0 });
    this.isAfterKey = key !== undefined;
    if (key !== undefined && this.change(key, parent.editor?.key?.(key))) this.hasNewKeys = true;
  }

  private beginValue(): JsonEditor | undefined {
    const place = this.places[this.places.length - 1] as Place;
    this.isAfterKey = false;
    place.start = this.tokens.start;
    place.offset = this.edit.offsetOf(place.start);
    return place.editor;
  }

  private endValue(): void {
    const { tokens, edit, places } = this;
    if (places.length === 1) return;
    const { editor, start, offset, memberOffset } = places.pop() as Place;
    const replacement = editor?.replace?.(tokens.text.slice(start, tokens.end));
    if (replacement === undefined) return;
    this.hasChanges = true;
    if (replacement !== REMOVE) return edit.rewrite(offset, tokens.end, () => JSON.stringify(replacement));
    edit.rewrite(memberOffset, tokens.end, () => '');
    (places[places.length - 1] as Place).kept--;
  }

  /** Puts a string in place of the current token, if it differs. */
  private change(before: string, after = before): boolean {
    if (after === before) return false;
    this.edit.replace(this.tokens.start, this.tokens.end, JSON.stringify(after));
    return (this.hasChanges = true);
  }
}
