import { LIMITS } from '#contracts';
import { type Json, type JsonObject, objectOf, stringifyJson } from '#json';
import { ModelError } from '../model-error';
import { JsonScanner } from './json-scanner';

/** In all that is kept of a reply. Small values cost far more time and memory than their bytes. */
const MAX_JSON_VALUES = 25_000;
const PIECES_PER_JOIN = 1024;

/** Counts what is kept of one reply, and fails the reply as soon as that passes a limit. */
export class OutputMeter {
  private bytes = 0;
  private values = 0;

  add(bytes: number, values = 0): void {
    this.bytes += bytes;
    this.values += values;
    if (this.bytes > LIMITS.modelOutputBytes) {
      const message = `The model's text, reasoning and arguments are larger than ${LIMITS.modelOutputBytes} bytes`;
      throw new ModelError('too_large', message);
    }
    if (this.values > MAX_JSON_VALUES) {
      throw new ModelError(
        'too_large',
        "The model's reply has too many calls, blocks of reasoning or fields",
      );
    }
  }
}

/** Text that arrives in pieces. They are joined in batches, since `+=` keeps about 50 bytes for each piece. */
export class StreamedText {
  /** A surrogate pair that is split between two pieces counts as six. */
  bytes = 0;
  length = 0;
  private joined = '';
  private pieces: string[] = [];

  constructor(private readonly meter: OutputMeter) {}

  append(piece: string): void {
    if (!piece) return;
    const bytes = Buffer.byteLength(piece);
    this.meter.add(bytes);
    this.bytes += bytes;
    this.length += piece.length;
    if (this.pieces.push(piece) === PIECES_PER_JOIN) this.join();
  }

  replace(text: string): void {
    this.meter.add(-this.bytes);
    [this.bytes, this.length, this.joined, this.pieces] = [0, 0, '', []];
    this.append(text);
  }

  toString(): string {
    this.join();
    return this.joined;
  }

  private join(): void {
    this.joined += this.pieces.join('');
    this.pieces = [];
  }
}

type Field = StreamedText | StreamedFields[] | { json: Json; bytes: number; values: number };

/** An object of provider data whose fields arrive in pieces. */
export class StreamedFields {
  private readonly fields = new Map<string, Field>();

  constructor(private readonly meter: OutputMeter) {}

  set(name: string, json: Json): void {
    if (typeof json === 'string') return this.textField(name).replace(json);
    const text = stringifyJson(json);
    const field = { json, bytes: Buffer.byteLength(text), values: new JsonScanner().scan(text).values };
    this.put(name, field);
    this.meter.add(field.bytes, field.values);
  }

  setAll(object: JsonObject): this {
    for (const name of Object.keys(object)) this.set(name, object[name] ?? null);
    return this;
  }

  appendText(name: string, piece: string): void {
    this.textField(name).append(piece);
  }

  /** Adds an object to the list in the field `name`. */
  appendObject(name: string, object: JsonObject): StreamedFields {
    const field = this.fields.get(name);
    const item = new StreamedFields(this.meter).setAll(object);
    this.meter.add(0, 1);
    if (Array.isArray(field)) field.push(item);
    else this.put(name, [item]);
    return item;
  }

  toJson(): JsonObject {
    return objectOf(
      Array.from(this.fields, ([name, field]): [string, Json] => {
        if (field instanceof StreamedText) return [name, field.toString()];
        return [name, Array.isArray(field) ? field.map((item) => item.toJson()) : field.json];
      }),
    );
  }

  private textField(name: string): StreamedText {
    const field = this.fields.get(name);
    if (field instanceof StreamedText) return field;
    const text = new StreamedText(this.meter);
    this.put(name, text);
    return text;
  }

  /** A value that is replaced no longer counts, since some servers repeat a field in every event. */
  private put(name: string, field: Field): void {
    const old = this.fields.get(name);
    if (!old) this.meter.add(Buffer.byteLength(name), 1);
    else if (!Array.isArray(old)) this.meter.add(-old.bytes, 'values' in old ? -old.values : 0);
    this.fields.set(name, field);
  }
}
