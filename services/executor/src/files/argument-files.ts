import { randomUUID } from 'node:crypto';
import { FILE_PIECE_BYTES, type FileSummary } from '#contracts';
import { type Json, type JsonObject, runAtOnce, textOf } from '#json';
import { replaceFileArguments } from '#schema';

const ANY_ID = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/gi;

export interface ReadableFile extends FileSummary {
  /** From the start, each time. */
  read(): AsyncIterable<Uint8Array>;
}

/** Whatever is shaped like a file's id, each once and in lower case. */
export function idsWrittenIn(value: Json): string[] {
  return [
    ...new Set(
      textOf(value)
        .match(ANY_ID)
        ?.map((id) => id.toLowerCase()),
    ),
  ];
}

/**
 * The files that a call's arguments name. A body is written with a random stand-in for each, which follows the file
 * through templates and styles, while the same id in a text parameter stays text.
 */
export class ArgumentFiles {
  /** What sending them holds in memory at one time. */
  readonly bufferBytes: number;
  private readonly byStandIn: Map<string, ReadableFile>;

  constructor(
    private readonly parameters: JsonObject,
    files: ReadableFile[],
  ) {
    this.bufferBytes = Math.min(FILE_PIECE_BYTES, Math.max(...files.map(({ size }) => size)));
    this.byStandIn = new Map(files.map((file) => [randomUUID(), file]));
  }

  /** Takes all the arguments, or some. */
  withStandIns(input: JsonObject): JsonObject {
    const standIns = new Map([...this.byStandIn].map(([standIn, { id }]) => [id, standIn]));
    return runAtOnce(
      replaceFileArguments(this.parameters, input, (text) => standIns.get(text.toLowerCase()) ?? text),
    );
  }

  fileOf(value: Json): ReadableFile | undefined {
    return typeof value === 'string' ? this.byStandIn.get(value) : undefined;
  }

  areIn(value: Json): boolean {
    return idsWrittenIn(value).some((id) => this.byStandIn.has(id));
  }

  /** For a text that cannot carry bytes. */
  withIds(text: string): string {
    return text.replace(ANY_ID, (found) => this.byStandIn.get(found)?.id ?? found);
  }
}
