import { type FileSummary, isTextType } from '#contracts';

const NOTE_TOKENS = 100;
/** Providers scale an image down to about this. */
const IMAGE_TOKENS = 1600;
const TEXT_BYTES_PER_TOKEN = 3;
/** A page or a second of sound takes far fewer tokens than bytes. */
const OTHER_BYTES_PER_TOKEN = 100;

/** A rough guess, without reading the file. A provider's refusal corrects it, as it does for text. */
export function fileTokens({ media_type, size }: FileSummary): number {
  if (isTextType(media_type)) return NOTE_TOKENS + Math.ceil(size / TEXT_BYTES_PER_TOKEN);
  const isImage = /^image\//i.test(media_type);
  return NOTE_TOKENS + Math.max(IMAGE_TOKENS, isImage ? 0 : Math.ceil(size / OTHER_BYTES_PER_TOKEN));
}
