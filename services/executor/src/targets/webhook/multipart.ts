import { extension } from 'mime-types';
import type { Placement } from '#contracts';
import { isJsonObject, type Json } from '#json';
import type { InsertBudget } from '#placeholders';
import type { ArgumentFiles, ReadableFile } from '../../files/argument-files';
import { percentEncoded, repeated, styledPairs, verbatim } from './styles';

export type Field = [name: string, value: Json, placement: Partial<Placement>];

export type BodyPiece = string | ReadableFile;

export function multipartPieces(
  fields: Field[],
  boundary: string,
  budget?: InsertBudget,
  files?: ArgumentFiles,
): BodyPiece[] {
  const pairs = fields.flatMap(([name, value, placement]) =>
    styledPairs(
      name,
      value,
      files?.areIn(value) ? styleForFiles(value, placement) : placement,
      verbatim,
      budget,
    ),
  );
  const pieces: BodyPiece[] = [];
  let text = '';
  for (const [name, value] of pairs) {
    const file = files?.fileOf(value);
    const details = file ? `; filename=${quoted(nameOf(file))}\r\nContent-Type: ${file.media_type}` : '';
    const header = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(name)}${details}\r\n\r\n`;
    // Each part repeats its header, which can be a hundred times as long as its value.
    text += repeated(header, budget);
    if (file) pieces.push(text, file);
    text = file ? '\r\n' : `${text}${files?.withIds(value) ?? value}\r\n`;
  }
  return [...pieces, `${text}--${boundary}--\r\n`];
}

/** A file needs a part of its own, so it cannot be joined with other values or written into JSON. */
function styleForFiles(value: Json, { style }: Partial<Placement>): Partial<Placement> {
  const isNested = [value].flat().some((item) => Array.isArray(item) || isJsonObject(item));
  return isNested || style === 'deepObject' ? { style: 'deepObject' } : {};
}

/** Servers take a part without a name for text, and some tell a file's format by its extension. */
function nameOf({ name, media_type }: ReadableFile): string {
  return name?.replaceAll('\\', percentEncoded) ?? `file.${extension(media_type) || 'bin'}`;
}

function quoted(name: string): string {
  return `"${name.replace(/["\r\n]/g, percentEncoded)}"`;
}
