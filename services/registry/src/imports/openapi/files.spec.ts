import { body, converted, documentOf, object, posting, ref, string } from '../../../test/converted';

const MULTIPART = 'multipart/form-data';
const binary = { ...string, format: 'binary' };
const file = { ...binary, description: expect.stringContaining('The id of a file') };
const swagger = (operation: object) =>
  converted({ swagger: '2.0', host: 'api.example', paths: { '/x': { post: operation } } });

test.each<[string, object, object, object?]>([
  ['format: binary', { ...binary, maxLength: 5 }, file],
  ['a reference', ref('File'), file],
  ['contentMediaType', { ...string, contentMediaType: 'image/png' }, file],
  ['a text file', { ...string, contentMediaType: 'text/csv' }, file],
  ['no schema', {}, file],
  ["the encoding's type", string, file, { contentType: 'image/png, image/jpeg' }],
  [
    'a list',
    { type: 'array', items: { contentMediaType: 'application/pdf' } },
    { type: 'array', items: file },
  ],
  ['a nullable file', { anyOf: [binary, { type: 'null' }] }, { anyOf: [file, { type: 'null' }] }],
])('a part is a file by %s', async (_, field, expected, encoding = {}) => {
  const media = { schema: object({ f: field, title: string }, ['f']), encoding: { f: encoding } };
  const operation = { requestBody: { content: { [MULTIPART]: media } } };
  const { parameters, target, notes } = await posting(operation, { schemas: { File: binary } });
  expect([parameters.properties, parameters.required]).toEqual([{ f: expected, title: string }, ['f']]);
  expect([target.body_format, target.placements, notes]).toEqual(['multipart', undefined, []]);
});

test('a part in base64 or JSON is no file', async () => {
  const fields = {
    a: { ...string, contentMediaType: 'image/png', contentEncoding: 'base64' },
    b: { ...string, contentMediaType: 'application/json' },
  };
  expect((await posting(body(object(fields), MULTIPART))).parameters.properties).toEqual(fields);
});

test.each<[object, string | undefined]>([
  [{ 'application/octet-stream': { schema: binary } }, 'application/octet-stream'],
  [{ 'image/png': {} }, 'image/png'],
  [{ 'text/csv': { schema: ref('File') } }, 'text/csv'],
  [{ 'application/pdf': { schema: string } }, 'application/pdf'],
  [{ 'image/png': {}, 'image/jpeg': {} }, undefined],
  [{ 'image/*': { schema: binary } }, undefined],
  [{ '*/*': { schema: {} } }, undefined],
])('the body %j is one file', async (content, contentType) => {
  const { parameters, target } = await posting({ requestBody: { content } }, { schemas: { File: binary } });
  expect([parameters.properties, parameters.required]).toEqual([{ body: file }, undefined]);
  expect([target.body_format, target.body]).toEqual(['binary', '{input.body}']);
  expect(target.headers?.['Content-Type']).toBe(contentType);
});

test('a multipart body that is only a file is sent as the part "file", with a note', async () => {
  expect(await posting(body(binary, MULTIPART))).toMatchObject({
    parameters: { properties: { file }, required: ['file'] },
    target: { body_format: 'multipart' },
    notes: [expect.stringContaining('sent as "file"')],
  });
});

test('multipart is chosen for files, and without it a file is text, with a note', async () => {
  const media = { schema: object({ f: binary }) };
  const both = await posting({ requestBody: { content: { 'application/json': media, [MULTIPART]: media } } });
  expect([both.target.body_format, both.parameters.properties]).toEqual(['multipart', { f: file }]);
  const json = await posting(body(media.schema));
  expect(json.parameters.properties).toEqual({ f: string });
  expect(json.notes).toEqual([expect.stringContaining('"f" takes text and not a file')]);
});

test("Swagger 2's files are parts or the body", async () => {
  const form = await swagger({ parameters: [{ name: 'f', in: 'formData', type: 'file', required: true }] });
  expect([form.target.body_format, form.parameters.properties, form.notes]).toEqual([
    'multipart',
    { f: file },
    [],
  ]);
  const whole = await swagger({
    consumes: ['image/png'],
    parameters: [{ name: 'b', in: 'body', schema: binary }],
  });
  expect(whole.target).toMatchObject({ body_format: 'binary', headers: { 'Content-Type': 'image/png' } });
});

test.each<[object, string | undefined]>([
  [{ 'application/pdf': { schema: binary }, 'image/png': {} }, 'application/pdf, image/png'],
  [{ 'application/json': { schema: { type: 'object' } }, 'image/png': {} }, 'image/png'],
  [{ 'application/json': { schema: object({ a: string }) }, 'application/pdf': {} }, 'application/json'],
  [{ 'image/png': {}, 'image/svg+xml': {} }, 'image/png, image/svg+xml'],
  [{ 'application/json; charset=utf-8': {} }, 'application/json'],
  [{ '*/*': { schema: binary } }, undefined],
  [{ 'image/{secrets.X}': {} }, undefined],
])('the answer %j is asked for as %s', async (content, accept) => {
  const responses = { 200: { content }, 404: { content: { 'application/json': {} } } };
  const { target, outputs } = await converted(documentOf({ paths: { '/x': { get: { responses } } } }));
  expect([target.headers?.Accept, outputs]).toEqual([accept, undefined]);
});

test('a download in Swagger 2 does not ask for JSON', async () => {
  const responses = { 200: { schema: { type: 'file' } } };
  const { target } = await swagger({ produces: ['application/json', 'application/zip'], responses });
  expect(target.headers).toEqual({ Accept: 'application/zip' });
});
