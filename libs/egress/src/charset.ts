import iconv from 'iconv-lite';

const CHARSET = /;\s*charset\s*=\s*["']?([\w.:-]+)/i;
/** iconv-lite knows these names, but they are no charsets. */
const NOT_CHARSETS = /^(binary|base64|hex)$/i;

/** Reads the bytes in the charset that a Content-Type declares, and as UTF-8 if it declares none that exists. */
export function decodeText(bytes: Uint8Array, contentType = ''): string {
  const declared = CHARSET.exec(contentType)?.[1] ?? '';
  const isKnown = iconv.encodingExists(declared) && !NOT_CHARSETS.test(declared);
  return iconv.decode(bytes, isKnown ? declared : 'utf-8');
}
