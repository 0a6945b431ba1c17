import { bareMediaType, type FileSummary, isTextType, LIMITS, matchesWildcard, type Model } from '#contracts';
import { fileNote, type FileOmission } from '../messages/file-notes';
import type { NewMessage } from '../messages/history-message';
import { filesOfParts, namesFiles, type Part } from '../messages/message';
import { hasFormFor } from '../providers';

/** With more images than this, Claude refuses any that is over 2,000 pixels wide. */
const FILES_PER_REQUEST = 20;
/** Anthropic takes requests of 32 MB, and base64 adds a third. */
const ANTHROPIC_FILE_BYTES = 22 * 1024 * 1024;
/** JSON writes a control character as `\u0000`. */
const ROOM_PER_TEXT_BYTE = 6;

export function roomTakenBy({ media_type, size }: FileSummary): number {
  return isTextType(media_type) ? size * ROOM_PER_TEXT_BYTE : size;
}

/** Replaces each file that the model is not to be sent with a note. */
export function withSentFiles(history: readonly NewMessage[], model: Model): readonly NewMessage[] {
  if (!history.some(({ parts }) => parts.some(namesFiles))) return history;
  const maxBytes = model.provider === 'anthropic' ? ANTHROPIC_FILE_BYTES : LIMITS.fileBytes;
  const isReadable = (file: FileSummary): boolean => accepts(model, file) && hasFormFor(model, file);
  const isSendable = (file: FileSummary): boolean => isReadable(file) && roomTakenBy(file) <= maxBytes;
  const groups = history.map(({ parts }) => filesOfParts(parts).filter(isSendable));
  let toLeaveOut = countLeftOut(groups, maxBytes);
  const omissionOf = (file: FileSummary): FileOmission | undefined => {
    if (!isReadable(file)) return 'unreadable';
    return !isSendable(file) || toLeaveOut-- > 0 ? 'leftOut' : undefined;
  };
  return history.map((message) =>
    message.parts.some(namesFiles)
      ? ({ ...message, parts: message.parts.map((part) => withNotes(part, omissionOf)) } as NewMessage)
      : message,
  );
}

function accepts({ accepts = [] }: Model, file: FileSummary): boolean {
  return accepts.some((pattern) => matchesWildcard(pattern.toLowerCase(), bareMediaType(file.media_type)));
}

/**
 * How many of the oldest files are left out. It replays how the history grew, and at each overflow frees half of
 * the room, so that the next requests begin alike and a provider's cache still hits.
 */
function countLeftOut(filesByMessage: FileSummary[][], maxBytes: number): number {
  const kept: FileSummary[] = [];
  let count = 0;
  const exceeds = (share: number): boolean =>
    kept.length > FILES_PER_REQUEST * share ||
    kept.reduce((sum, file) => sum + roomTakenBy(file), 0) > maxBytes * share;
  for (const added of filesByMessage) {
    kept.push(...added);
    if (!exceeds(1)) continue;
    for (; exceeds(kept.length > added.length ? 0.5 : 1); count++) kept.shift();
  }
  return count;
}

function withNotes(part: Part, omissionOf: (file: FileSummary) => FileOmission | undefined): Part {
  if (part.type === 'file') {
    const omission = omissionOf(part.file);
    return omission ? { type: 'text', text: fileNote(part.file, omission) } : part;
  }
  if (part.type !== 'result' || !part.files) return part;
  const files: FileSummary[] = [];
  let { text } = part;
  for (const file of part.files) {
    const omission = omissionOf(file);
    if (omission) text += `\n${fileNote(file, omission)}`;
    else files.push(file);
  }
  return { ...part, text, files: files.length > 0 ? files : undefined };
}
