import { isTextType } from './media-types';

const inApplication = (subtypes: string) =>
  subtypes
    .trim()
    .split(/\s+/)
    .map((subtype) => `application/${subtype}`);

test.each([
  ...[undefined, '', 'json', '*/*', 'TEXT/CSV', 'text/html; charset=Shift_JIS', 'image/svg+xml'],
  ...['multipart/mixed; boundary=x', 'message/rfc822', 'application/vnd.acme.report; charset=utf-8'],
  'application/json, application/json',
  ...inApplication(`
    json problem+json vnd.api+json x-ndjson jsonl json-seq geo+json-seq x-amz-json-1.1 json5 xml soap+xml xml-dtd
    yaml x-yaml openapi+yaml vnd.oai.openapi x-www-form-urlencoded javascript x-javascript ecmascript graphql csv
    toml sql jwt x-pem-file x-sh rtf x-subrip sparql-query n-triples vnd.github.diff vnd.github.v3.raw text
    vnd.oci.image.manifest.v1+json vnd.apple.mpegurl`),
])('%s is text', (type) => expect(isTextType(type)).toBe(true));

test.each([
  ...[
    'image/png',
    'IMAGE/JPEG;charset=UTF-8',
    'audio/mpeg',
    'video/mp4',
    'font/woff2',
    'binary/octet-stream',
  ],
  ...['application/pdf; charset=utf-8', 'application/x-unknown; charset=binary'],
  ...inApplication(`
    octet-stream zip gzip x-tar epub+zip x-protobuf x-msgpack cbor bson wasm msword vnd.ms-excel vnd.wap.wbxml
    vnd.openxmlformats-officedocument.spreadsheetml.sheet vnd.oasis.opendocument.text x-shockwave-flash ogg`),
])('%s is a file', (type) => expect(isTextType(type)).toBe(false));
