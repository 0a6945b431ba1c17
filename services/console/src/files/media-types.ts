import { bareMediaType, type FileSummary } from '#contracts';

export const SVG = 'image/svg+xml';

/** No browser runs any of these as a page. */
const RASTER_TYPES = ['png', 'jpeg', 'gif', 'webp', 'avif', 'bmp'].map((subtype) => `image/${subtype}`);

const EXTENSIONS = new Map([
  ['text/plain', 'txt'],
  ['audio/mpeg', 'mp3'],
  ['application/octet-stream', 'bin'],
]);

export function isPicture(mediaType: string): boolean {
  return [...RASTER_TYPES, SVG].includes(bareMediaType(mediaType));
}

/** One that has no name is called after its id and type. */
export function nameOf({ id, name, media_type }: FileSummary): string {
  const type = bareMediaType(media_type);
  const extension = EXTENSIONS.get(type) ?? /\/(?:x-)?(\w+)(?:\+\w+)?$/.exec(type)?.[1] ?? 'bin';
  return name ?? `file-${id.slice(-8)}.${extension}`;
}
