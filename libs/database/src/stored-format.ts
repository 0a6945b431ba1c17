import { ToolbusError } from '#contracts';
import { parseStoredJson, stringifyJson } from '#json';

/** Turns the shape of one version into that of the next. Each declares the shapes that it converts. */
type Upgrade<Context> = (older: never, context: Context) => object;

/** How one kind of JSON object is written to a text column and read back. */
export interface StoredFormat<T, Context = void> {
  write(value: T): string;
  /** Upgrades an older version. Throws `unavailable` for a newer one, so that a newer replica takes the work. */
  read(text: string, context: Context): T;
}

/**
 * `upgrades[0]` turns version 1 into version 2, and so on. The version is stored as `$format`, which version 1
 * leaves out. An added optional field needs no new version, as long as older code can ignore it.
 */
export function storedFormat<T extends object, Context = void>(
  upgrades: Upgrade<Context>[] = [],
): StoredFormat<T, Context> {
  const current = upgrades.length + 1;
  return {
    write: (value) => stringifyJson(current === 1 ? value : { $format: current, ...value }),
    read(text, context) {
      const { $format = 1, ...stored } = parseStoredJson<{ $format?: number }>(text);
      if ($format > current) {
        throw new ToolbusError('unavailable', 'A newer release of Toolbus wrote this. Try again shortly.');
      }
      return upgrades
        .slice($format - 1)
        .reduce((value, upgrade) => upgrade(value as never, context), stored) as T;
    },
  };
}
