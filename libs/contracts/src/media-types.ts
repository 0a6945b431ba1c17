/** A media type in lower case and without its parameters: `Text/HTML; charset=utf-8` gives `text/html`. */
export function bareMediaType(mediaType: string): string {
  return (mediaType.split(/[;,]/, 1)[0] as string).trim().toLowerCase();
}

const TEXT_SUFFIX = /\+(json|json-seq|xml|yaml|csv|jwt)$/;
const BINARY_TOP_LEVEL = /^(image|audio|video|font|model)\//;
/** As the reply to a batch of requests, or to SOAP, these are read as text. */
const TEXT_TOP_LEVEL = /^(text|message|multipart)\//;

const anyWordOf = (words: string): RegExp =>
  new RegExp(`[/.+_-](${words.trim().split(/\s+/).join('|')})($|[.+_-])`);

const BINARY_WORD = anyWordOf(`
  octet-stream binary download pdf zip gzip x-tar 7z rar bzip2? xz zstd msword ms-excel ms-powerpoint
  openxmlformats opendocument protobuf msgpack cbor bson avro parquet smile wbxml wasm sqlite3?`);
const TEXT_WORD = anyWordOf(`
  json[5lcp]? jsonlines ndjson geojson xml ya?ml toml csv tsv text txt plain html? markdown urlencoded
  javascript ecmascript typescript graphql sql sparql jwt jose pem sh shellscript python php perl ruby tex latex rtf
  diff patch github turtle n-triples n-quads trig subrip srt sdp mbox mpegurl ics edifact edi-x12 hl7-v2 edn
  openapi link-format pgp-keys pgp-signature`);

/** Whether a body of this type is read as text. So is one whose type is absent or malformed. */
export function isTextType(mediaType: string | undefined): boolean {
  const type = bareMediaType(mediaType ?? '');
  if (!/^[\w.+-]+\/[^\s/*]+$/.test(type) || TEXT_TOP_LEVEL.test(type) || TEXT_SUFFIX.test(type)) return true;
  // Some servers add a charset to every type.
  if (BINARY_TOP_LEVEL.test(type) || BINARY_WORD.test(type)) return false;
  return TEXT_WORD.test(type) || /;\s*charset\s*=(?!\s*"?binary)/i.test(mediaType ?? '');
}
