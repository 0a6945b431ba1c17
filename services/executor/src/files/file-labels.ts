import { isUtf8 } from 'node:buffer';
import contentDisposition from 'content-disposition';
import { bareMediaType, MediaType, UNKNOWN_MEDIA_TYPE } from '#contracts';
import type { Redactor } from '#placeholders';
import { withoutCallbackTokens } from '../callbacks/callback-token';

const VALID_TYPE = new RegExp(MediaType.pattern as string);
const MAX_NAME_CHARS = 255;

export interface FileLabel {
  media_type: string;
  name?: string;
}

/** As a peer gave it, so it may be neither valid nor free of secrets. `size` is set where the peer has announced it. */
export interface IncomingFile extends FileLabel {
  size?: number;
}

export function fileOfHeaders(headers: Record<string, string | undefined>): IncomingFile {
  const length = headers['content-encoding'] ? undefined : headers['content-length'];
  return {
    media_type: headers['content-type'] ?? UNKNOWN_MEDIA_TYPE,
    name: nameIn(headers['content-disposition']),
    size: length && /^\d{1,15}$/.test(length) ? Number(length) : undefined,
  };
}

function nameIn(header = ''): string | undefined {
  let name: string | undefined;
  try {
    name = contentDisposition.parse(header.replace(/[; ]$/, '')).parameters.filename;
  } catch {
    return undefined;
  }
  if (name === undefined || /filename\*/i.test(header)) return name;
  // Node reads each byte of a header as one character, and many servers send UTF-8.
  const bytes = Buffer.from(name, 'latin1');
  return isUtf8(bytes) ? bytes.toString() : name;
}

/** Every reader of a file sees its type and name, so a secret in them is redacted as in an output. */
export function cleanLabel({ media_type, name = '' }: FileLabel, redact: Redactor): FileLabel {
  const redacted = (text: string): string => withoutCallbackTokens(redact.text(text));
  const bare = bareMediaType(redacted(media_type));
  // Parameters such as a sampling rate are needed to read the file. A charset on a picture is a server's habit.
  const parameters =
    /;.*/.exec(redacted(media_type).replace(/;\s*charset=[^;]*/i, keepIfText(bare)))?.[0] ?? '';
  const type = [bare + parameters, bare].find((each) => VALID_TYPE.test(each)) ?? UNKNOWN_MEDIA_TYPE;
  // It is redacted before it is cut, as half of a secret would not be recognised.
  const lastStep =
    redacted(name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, ''))
      .split(/[/\\]/)
      .at(-1) ?? '';
  const cut = lastStep.trim().slice(0, MAX_NAME_CHARS).toWellFormed();
  return /^\.*$/.test(cut) ? { media_type: type } : { media_type: type, name: cut };
}

function keepIfText(type: string): string {
  return type.startsWith('text/') ? '$&' : '';
}
