import { extension } from 'mime-types';
import { bareMediaType, type FileSummary, isTextType, type Model } from '#contracts';
import { decodeText } from '#egress';
import { fileNote } from '../../messages/file-notes';
import type { FilePart, TextPart } from '../../messages/message';
import type { FileContents } from '../types';

export interface WireFile {
  type: 'file';
  file: FileSummary;
  /** Without parameters, in lower case. */
  mediaType: string;
  base64: string;
}

export type WireBlock = TextPart | WireFile;

/** `blocks` is set only where they hold a file. `text` is then the texts among them. */
export interface WireContent {
  text: string;
  blocks?: WireBlock[];
}

const ANTHROPIC_TYPES = new Set(['image/jpeg', 'image/png', 'image/gif', 'image/webp', 'application/pdf']);

/** OpenAI's two APIs have a block for any file. */
export function hasFormFor({ provider }: Model, file: FileSummary): boolean {
  return (
    provider !== 'anthropic' ||
    isTextType(file.media_type) ||
    ANTHROPIC_TYPES.has(bareMediaType(file.media_type))
  );
}

/** An endpoint can write any size and type beside an id, and a request is bounded by the sizes that are written. */
export function contentKeyOf({ id, size, media_type }: FileSummary): string {
  return `${id} ${size} ${media_type}`;
}

export function isImage({ mediaType }: WireFile): boolean {
  return mediaType.startsWith('image/');
}

export function dataUrlOf({ mediaType, base64 }: WireFile): string {
  return `data:${mediaType};base64,${base64}`;
}

/** OpenAI refuses a file that has no name. */
export function fileNameOf({ file, mediaType }: WireFile): string {
  return file.name ?? `${file.id}.${extension(mediaType) || 'bin'}`;
}

export function contentOfBlocks(given: WireBlock[]): WireContent {
  const blocks = given.filter((block) => block.type === 'file' || block.text.trim());
  const texts = blocks.filter((block) => block.type === 'text');
  const text = texts.map((block) => block.text).join('\n\n');
  return texts.length < blocks.length ? { text, blocks } : { text };
}

export function blocksOfContent({ text, blocks }: WireContent): WireBlock[] {
  return blocks ?? [{ type: 'text', text }];
}

export function wireContent(parts: (TextPart | FilePart)[], contents: FileContents = new Map()): WireContent {
  return contentOfBlocks(
    parts.flatMap((part) =>
      part.type === 'text' ? part : fileBlocks(part.file, contents.get(contentKeyOf(part.file))),
    ),
  );
}

function fileBlocks(file: FileSummary, bytes: Buffer | undefined): WireBlock[] {
  if (!bytes) return [{ type: 'text', text: fileNote(file, 'deleted') }];
  const note = fileNote(file);
  if (bytes.length === 0) return [{ type: 'text', text: note }];
  if (!isTextType(file.media_type)) {
    const base64 = bytes.toString('base64');
    return [
      { type: 'text', text: note },
      { type: 'file', file, mediaType: bareMediaType(file.media_type), base64 },
    ];
  }
  // Every API takes text, while few take a CSV as a file.
  return [{ type: 'text', text: `${note}\n${decodeText(bytes, file.media_type)}\n[End of file ${file.id}]` }];
}

/** For a server that has refused a request with these files. */
export function withFilesRefused(content: WireContent): WireContent {
  const blocks = blocksOfContent(content);
  // Each file follows its note, which the new one replaces.
  const noted = blocks.flatMap((block, index): WireBlock[] => {
    if (block.type === 'file') return [{ type: 'text', text: fileNote(block.file, 'refused') }];
    return blocks[index + 1]?.type === 'file' ? [] : [block];
  });
  return { ...contentOfBlocks(noted), blocks: undefined };
}
