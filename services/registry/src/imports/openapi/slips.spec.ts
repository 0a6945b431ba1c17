import fc from 'fast-check';
import { stringifyJson } from '#json';
import { checkValue } from '#schema';
import { body, converted, documentOf, job, object, posting, string } from '../../../test/converted';
import { convert } from '../converting/convert';

const saying = (text: string) => expect.arrayContaining([expect.stringContaining(text)]);
const inYaml = (schema: string) =>
  converted(`
openapi: 3.0.3
servers: [{url: 'https://api.example'}]
x-codes: &codes [1.10, 007]
paths: {/x: {get: {parameters: [{name: a, in: query, schema: ${schema}}]}}}`);

test.each([
  [
    '{type: string, enum: [1.10, 01234, true, 1e3, 0x1F, .inf]}',
    { enum: ['1.10', '01234', 'true', '1e3', '0x1F', '.inf'] },
  ],
  [
    '{type: string, default: 1.10, pattern: 010, description: 404}',
    { default: '1.10', pattern: '010', description: '404' },
  ],
  ['{type: [string, "null"], const: +47}', { const: '+47' }],
  ['{type: string, nullable: true, enum: [1.0, null]}', { enum: ['1.0', null] }],
  ['{type: string, enum: *codes}', { enum: ['1.10', '007'] }],
  ['{type: number, enum: *codes}', { enum: [1.1, 7] }],
  ['{enum: [1.10, 01234, 5, true]}', { enum: ['1.10', '01234', 5, true] }],
  ['{type: array, items: {type: string}, default: [1.10]}', { default: ['1.10'] }],
  ['{properties: {v: {type: string}}, default: {v: 1.10, name: 2}}', { default: { v: '1.10', name: 2 } }],
  [
    '{required: [007], properties: {007: {}, 1.10: {}, null: {}}}',
    { required: ['007'], properties: { '007': {}, '1.10': {}, null: {} } },
  ],
  [
    '{properties: {default: {minimum: 1.0}, name: {maximum: 2}}}',
    { properties: { default: { minimum: 1 }, name: { maximum: 2 } } },
  ],
])('the YAML %s is read as written', async (schema, expected) => {
  const { parameters, notes } = await inYaml(schema);
  expect(parameters.properties.a).toMatchObject(expected);
  expect(notes).toEqual([]);
});

test("YAML's ids, names, tags and server variables stay text, and a repeated key is reported", async () => {
  const lines = [
    'openapi: 3.0',
    'servers: [{url: "https://api.example/{v}", variables: {v: {default: 1.10}}}]',
    'paths:',
    '  /x: {get: {operationId: lost}}',
    '  /x: {get: {operationId: 007, tags: [2.0], parameters: [{name: 01, in: query}]}}',
  ];
  const { candidates, notes } = await convert(job(lines.join('\r')));
  expect(candidates).toMatchObject([{ id: '007', tags: ['2.0'] }]);
  expect(JSON.parse(candidates[0].generated).target).toMatchObject({
    url: 'https://api.example/1.10/x',
    placements: { '01': { in: 'query' } },
  });
  expect(notes).toEqual(saying('only its last value is read: "/x"'));
  const twice = '{"openapi": "3.0.0", "info": {"a": "{\\"b\\":", "b": 1}, "paths": {"/x": {}, "/x": {}}}';
  expect((await convert(job(twice))).notes).toEqual([expect.stringMatching(/read: "\/x"\.$/)]);
});

const required = { name: 'a', in: 'query', required: true, schema: string };

test.each<[object, string]>([
  [{ ...required, in: 'QUERY' }, '"QUERY" is read as "query"'],
  [{ Name: 'a', In: 'query', Required: true, Schema: string }, '"Required" is read as "required"'],
  [{ ...required, required: 'true' }, '"true" is read as true'],
  [{ ...required, required: 'yes' }, '"yes" is read as true'],
  [{ ...required, schema: { Type: 'String' } }, '"String" is read as "string"'],
  [{ name: 'a', in: 'query', schema: { ...string, required: true } }, '"a" is required'],
  [{ name: 'a', in: 'query', required: true, type: 'string' }, 'read as part of its schema: "type"'],
])('the parameter %j is read as it was meant, with a note', async (parameter, note) => {
  const { notes, ...tool } = await posting({ parameters: [parameter] });
  expect({ ...tool, notes: [] }).toEqual(await posting({ parameters: [required] }));
  expect(notes).toEqual(saying(note));
});

test.each<[object, string]>([
  [body(object({ a: { ...string, required: true } })), '"a" is required'],
  [body({ ...object({ a: string }), required: 'a' }), 'a list of one'],
  [body({ type: 'object', Properties: { a: string }, required: ['a'] }), '"Properties" is read'],
  [{ requestbody: body(object({ a: string }, ['a'])).requestBody }, '"requestbody" is read'],
  [{ requestBody: { required: true, schema: object({ a: string }, ['a']) } }, 'sent as JSON'],
  [
    { requestBody: { required: true, content: { 'application/json': object({ a: string }, ['a']) } } },
    'part of its schema',
  ],
])('the body %j is read as it was meant, with a note', async (operation, note) => {
  const { parameters, target, notes } = await posting(operation);
  const meant = await posting(body(object({ a: string }, ['a'])));
  expect([parameters, target]).toEqual([meant.parameters, meant.target]);
  expect(notes).toEqual(saying(note));
});

test('slips deep in a schema are mended', async () => {
  const inner = object({
    code: { ...string, enum: [1, true], required: true },
    size: { type: 'integer', enum: ['2'], maximum: '10' },
    kinds: { type: 'array', items: string, enum: ['x'] },
  });
  const { parameters } = await posting(body(object({ inner })));
  expect(checkValue(parameters, { inner: { code: 'true', size: 2, kinds: ['x'] } })).toEqual([]);
  expect(
    checkValue(parameters, { inner: { kinds: ['y'] } })
      .map(({ field }) => field)
      .sort(),
  ).toEqual(['inner.code', 'inner.kinds[0]']);
});

test('a miscased method is read, and a miscased API key stays out of the URL', async () => {
  const document = documentOf({
    paths: { '/x': { GET: { security: [{ key: [] }] }, gett: {} } },
    components: { securitySchemes: { key: { type: 'apikey', in: 'Header', name: 'X-Key' } } },
  });
  const { target, documentNotes } = await converted(document, { security: { key: '{secrets.A}' } });
  expect(target).toMatchObject({ url: 'https://api.example/x', headers: { 'X-Key': '{secrets.A}' } });
  expect(documentNotes).toEqual(saying('"gett" is not known'));
});

test('a required parameter with one possible value is sent, and is not asked for', async () => {
  const only = (name: string, place: string, schema: object) => ({ name, in: place, required: true, schema });
  const parameters = [
    only('v', 'path', { const: 'v 1' }),
    only('X-Version', 'header', { ...string, enum: ['2022-11-28'], default: '2022-11-28' }),
    only('format', 'query', { enum: ['a&b'] }),
    only('mode', 'cookie', { const: 2 }),
    only('Accept', 'header', { enum: ['text/csv'] }),
    only('brace', 'query', { const: '{secrets.X}' }),
    { name: 'optional', in: 'query', schema: { enum: [true] } },
  ];
  const responses = { 200: { content: { 'application/json': {} } } };
  const tool = await converted(documentOf({ paths: { '/{v}': { get: { parameters, responses } } } }));
  const hidden = (value: unknown) => ({ default: value, visible: false });
  expect(tool.inputs).toEqual({
    v: hidden('v 1'),
    'X-Version': hidden('2022-11-28'),
    format: hidden('a&b'),
    mode: hidden(2),
    Accept: hidden('text/csv'),
  });
  expect(tool.parameters.properties.format).toEqual({ const: 'a&b', 'x-public': true });
  expect(tool.target.headers).toBeUndefined();
  expect(tool.notes).toEqual(Array(5).fill(expect.stringContaining('is always sent')));
});

test.each<[object, string]>([
  [{ parameters: [{ name: 'Authorization', in: 'header' }] }, '"Authorization" is left out'],
  [{ parameters: [{ name: 'Idempotency-Key', in: 'header' }] }, 'Toolbus sets that header'],
  [{ parameters: [{ name: 'id', in: 'path' }] }, 'the path has no {id}'],
  [{ parameters: [required, required] }, 'listed twice'],
  [{ parameters: [{ name: 'a[b]', in: 'query' }] }, '"a[b] as a_b"'],
  [{ parameters: [{ ...required, allowReserved: true }] }, 'allowReserved has no effect'],
  [{ parameters: [{ ...required, requird: true }] }, '"requird" is not known'],
  [{ parameters: [{ ...required, schema: { type: 'integer', default: 'many' } }] }, 'does not fit the type'],
  [{ description: 'x'.repeat(2000) }, 'description is cut'],
  [{ callbacks: { done: {} } }, 'callbacks are left out'],
  [{ requestBody: { required: true } }, 'does not describe one'],
  [{ requestBody: { content: { 'application/json': {}, 'text/csv': {} } } }, 'never as "text/csv"'],
  [body(object({ id: { readOnly: true }, a: string })), 'read-only and left out: "id"'],
  [body(object({ a: object({ id: { readOnly: true } }) })), 'In "a", these are read-only'],
])('what %j loses is noted', async (operation, note) => {
  expect((await posting(operation)).notes).toEqual(saying(note));
});

test('what concerns the whole document is noted once', async () => {
  const parameters = [{ ...required, example: 'b' }];
  const { notes, documentNotes } = await converted(
    documentOf({
      servers: [{ url: 'https://a.example' }, { url: 'https://b.example' }],
      webhooks: { paid: {} },
      paths: { '/x': { get: { parameters } }, '/y': { get: { parameters, 'x-team': 'a' } } },
    }),
  );
  expect(notes).toEqual([]);
  expect(documentNotes).toEqual([
    expect.stringContaining('left out: "paid"'),
    expect.stringContaining('Calls go to https://a.example'),
    'These fields change no request, and are left out: example, x-*.',
  ]);
});

test('a parameter becomes an argument, or is named in a note or a reason', async () => {
  const parameter = fc.record(
    {
      name: fc.constantFrom('zip', 'Accept', 'Host', 'a[b]'),
      in: fc.constantFrom('query', 'Query', 'header', 'path', 'cookie', 'body', 'formdata', 'url'),
      required: fc.constantFrom(true, false, 'true', 1),
      schema: fc.constantFrom(string, { enum: ['a'] }, { type: 'file' }, { type: 'array' }),
    },
    { requiredKeys: ['name', 'in'] },
  );
  const property = fc.asyncProperty(parameter, async (given) => {
    const { parameters, notes, reason } = await posting({ parameters: [given] });
    const name = given.in === 'body' && !reason ? 'body' : given.name;
    expect(stringifyJson([Object.keys(parameters?.properties ?? {}), notes ?? reason])).toContain(name);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
