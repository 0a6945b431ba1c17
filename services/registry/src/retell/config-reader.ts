import { type ImportNote, invalidField, ToolbusError } from '#contracts';
import { entriesOf, isJsonObject, type Json, type JsonObject, ownValue } from '#json';
import { wordFor } from '../imports/openapi/spelling';

const UNKNOWN = 'Toolbus has no counterpart for this field, or does not know it.';

function isUnset(value: Json): boolean {
  if (isJsonObject(value) || Array.isArray(value)) return Object.keys(value).length === 0;
  return value === null || value === false || value === '';
}

/** One object of a Retell configuration. It remembers what has been read, so that nothing is dropped unreported. */
export class ConfigReader {
  private readonly read = new Set<string>();

  constructor(
    private readonly fields: JsonObject,
    readonly path: string,
    private readonly notes: ImportNote[],
  ) {}

  /** Retell writes null for what is not set. */
  value(key: string): Json | undefined {
    this.read.add(key);
    return ownValue(this.fields, key) ?? undefined;
  }

  text(key: string): string | undefined {
    return this.typed(key, 'a string', (value) => typeof value === 'string');
  }

  requiredText(key: string): string {
    const text = this.text(key);
    if (!text) throw invalidField(this.pathOf(key), 'is required');
    return text;
  }

  /** One of `words`, in any case. Another text is reported, and read as absent. */
  choice(key: string, words: string[]): string | undefined {
    const text = this.text(key);
    const word = text ? wordFor(text, words) : undefined;
    if (text && word !== text)
      this.report(key, `"${text}" is ${word ? `read as "${word}"` : 'not known, and has no effect'}.`);
    return word;
  }

  flag(key: string): boolean | undefined {
    return this.typed(key, 'true or false', (value) => typeof value === 'boolean');
  }

  number(key: string): number | undefined {
    return this.typed(key, 'a number', (value) => typeof value === 'number');
  }

  object(key: string): JsonObject | undefined {
    return this.typed(key, 'an object', isJsonObject);
  }

  entries(key: string): [string, Json][] {
    return entriesOf(this.object(key) ?? {});
  }

  part(key: string): ConfigReader {
    return new ConfigReader(this.object(key) ?? {}, this.pathOf(key), this.notes);
  }

  parts(key: string): ConfigReader[] {
    const items = this.typed(key, 'an array', (value) => Array.isArray(value)) ?? [];
    return items.map((item, index) => {
      const path = `${this.pathOf(key)}[${index}]`;
      if (!isJsonObject(item)) throw invalidField(path, 'must be an object');
      return new ConfigReader(item, path, this.notes);
    });
  }

  /** An empty key stands for the whole part. */
  report(key: string, reason: string): void {
    this.notes.push({ path: this.pathOf(key), reason });
  }

  /** Gives what `check` gives, or reports its refusal and gives nothing. */
  unlessRefused<T>(key: string, check: () => T): T | undefined {
    try {
      return check();
    } catch (error) {
      // A temporary refusal must not drop a tool for good.
      if (!(error instanceof ToolbusError) || error.code === 'rate_limited') throw error;
      this.report(key, `It is left out, because Toolbus refuses it: ${error.message}`);
      return undefined;
    }
  }

  /** For fields that do not change what the agent does. */
  skip(...keys: string[]): void {
    for (const key of keys) this.read.add(key);
  }

  reportUnread(reasons: Record<string, string> = {}, otherwise = UNKNOWN): void {
    for (const [key, value] of entriesOf(this.fields)) {
      if (this.read.has(key) || isUnset(value)) continue;
      this.report(key, Object.hasOwn(reasons, key) ? reasons[key]! : otherwise);
    }
  }

  private pathOf(key: string): string {
    return key ? `${this.path}.${key}` : this.path;
  }

  private typed<T extends Json>(key: string, kind: string, fits: (value: Json) => value is T): T | undefined {
    const value = this.value(key);
    if (value === undefined || fits(value)) return value;
    throw invalidField(this.pathOf(key), `must be ${kind}`);
  }
}
