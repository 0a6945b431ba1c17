import { invalidField } from '#contracts';

/** A fetched document as text. Read loosely, another encoding would spoil names and values in silence. */
export function documentText(bytes: Uint8Array): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw invalidField('url', 'gives a document that is not UTF-8 text; save it as UTF-8');
  }
}
