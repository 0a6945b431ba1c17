import fc from 'fast-check';
import { stringifyJson } from '#json';
import { connectionNamesIn, secretNamesIn } from '#placeholders';
import { checkValue } from '#schema';
import { matchesWildcard } from '#contracts';
import { ensureBuilt, fakeEndpoint } from '#testing';
import { convert } from './convert';
import { convertInThread } from './convert-in-thread';
import { body, converted, documentOf, job, object, posting, ref, string } from '../../../test/converted';

test('allOf is spread into parameters, without what is read-only', async () => {
  const schemas = {
    Id: { ...string, readOnly: true },
    Base: object({ id: ref('Id'), name: { ...string, nullable: true } }, ['id']),
    Pet: {
      allOf: [
        ref('Base'),
        object({ friend: { allOf: [ref('Base'), { required: ['id', 'name'] }] } }, ['name']),
      ],
    },
  };
  const { parameters } = await posting(body(ref('Pet')), { schemas });
  expect([Object.keys(parameters.properties), parameters.required]).toEqual([['name', 'friend'], ['name']]);
  expect(checkValue(parameters, { name: null, friend: { name: 'Rex' } })).toEqual([]);
  expect(checkValue(parameters, { name: 'a', friend: {} })).toMatchObject([{ field: 'friend.name' }]);
});

test('a parameter stays although its schema is read-only', async () => {
  const parameters = [{ name: 'id', in: 'query', schema: ref('Id') }];
  const tool = await posting({ parameters }, { schemas: { Id: { ...string, readOnly: true } } });
  expect(tool.parameters.properties).toEqual({ id: string });
});

test('a recursive schema is checked at every depth', async () => {
  const schemas = {
    Node: object({ size: { type: 'integer' }, children: { type: 'array', items: ref('Node') } }),
  };
  const { parameters } = await posting(body(ref('Node')), { schemas });
  expect(checkValue(parameters, { children: [{ children: [{ children: [{ size: 'x' }] }] }] })).toMatchObject(
    [{ field: 'children[0].children[0].children[0].size' }],
  );
});

test('references that double at each level stay small, and too large a schema is cut with a note', async () => {
  const levels = (description: string) =>
    Object.fromEntries(
      Array.from({ length: 60 }, (_, n) => [
        `L${n}`,
        n === 59 ? string : { description, ...object({ a: ref(`L${n + 1}`), b: ref(`L${n + 1}`) }) },
      ]),
    );
  const small = await posting(body(ref('L0')), { schemas: levels('') });
  expect([stringifyJson(small.parameters).length < 10_000, small.notes]).toEqual([true, []]);
  const large = await posting(body(ref('L0')), { schemas: levels('x'.repeat(10_000)) });
  expect(large.notes).toEqual([expect.stringContaining('more than 3 references deep')]);
});

test.each<[string, object, object]>([
  ['none', {}, { body_format: 'none' }],
  ['an array', body({ type: 'array' }), { body: '{input.body}' }],
  ['a union', body({ oneOf: [object({ a: string }), string] }), { body: '{input.body}' }],
  [
    'text',
    body(string, 'text/markdown'),
    { body: '{input.body}', body_format: 'text', headers: { 'Content-Type': 'text/markdown' } },
  ],
  [
    'a patch',
    body(object({ a: string }), 'application/merge-patch+json'),
    { headers: { 'Content-Type': 'application/merge-patch+json' } },
  ],
  [
    'a form with an optional file',
    body(object({ a: string, f: { ...string, format: 'binary' } }), 'multipart/form-data'),
    { body_format: 'multipart' },
  ],
])('a body that is %s', async (_, operation, target) => {
  expect((await posting(operation)).target).toEqual({
    type: 'webhook',
    method: 'POST',
    url: 'https://api.example/x',
    ...target,
  });
});

test.each<[object, string]>([
  [body(object({ a: string }), 'application/xml'), 'application/xml'],
  [body({ type: 'array' }, 'multipart/form-data'), 'multipart/form-data'],
  [body(ref('Missing')), 'leads to nothing'],
  [body(ref('Loop')), '#/components/schemas/Loop'],
  [body({ $ref: './pet.yaml' }), 'no other file is read'],
  [body(object({ a: { type: 'text' } })), 'parameters.properties.a.type'],
  [{ parameters: [{ in: 'query' }] }, 'no `name`'],
  [{ servers: [{ url: '/relative' }] }, 'Set base_url'],
  [{ security: [{ key: [] }] }, 'Set security.key'],
])('%j is skipped with a reason', async (operation, reason) => {
  expect((await posting(operation, { schemas: { Loop: ref('Loop') } })).reason).toContain(reason);
});

test('a remote reference is never fetched, even behind a local one', async () => {
  const host = await fakeEndpoint({ body: string });
  const remote = { $ref: `${host.url}/schema.json` };
  const results = [
    await posting(body(remote)),
    await posting(body(ref('Far')), { schemas: { Far: remote } }),
  ];
  await host.stop();
  expect([results.map(({ target }) => target), host.requests]).toEqual([[undefined, undefined], []]);
});

test('the first security alternative that the settings meet is used', async () => {
  const securitySchemes = {
    oauth: { type: 'oauth2' },
    header: { type: 'apiKey', in: 'header', name: 'X-Key' },
    cookie: { type: 'apiKey', in: 'cookie', name: 'sid' },
  };
  const operation = {
    security: [{ oauth: [] }, { header: [], cookie: [] }],
    parameters: [{ name: 'x-key', in: 'header' }],
  };
  const using = (settings: object) => posting(operation, { securitySchemes }, settings);
  const keyed = await using({ security: { header: '{secrets.A}', cookie: '{secrets.B}' } });
  expect([keyed.target.headers, keyed.parameters.properties]).toEqual([
    { Cookie: 'sid={secrets.B}', 'X-Key': '{secrets.A}' },
    {},
  ]);
  expect((await using({ api_key: '{secrets.A}' })).target.api_key).toBe('{secrets.A}');
  expect(secretNamesIn((await using({ security: { oauth: null } })).target)).toEqual([]);
  await expect(using({ security: { typo: null } })).rejects.toThrow('security.typo');
});

test.each(['secrets', 'connections'])(
  'no text of a document names %s or moves a call off base_url',
  async (root) => {
    const hostile = fc
      .constantFrom(
        '{secrets.X}',
        '/{secrets.X}',
        '/{{secrets.X}}',
        '/a?b={secrets.X}',
        'https://h.example/{secrets.X}',
        '.other.example/',
        'text/{secrets.X}',
        '/ok',
      )
      .map((text) => text.replace('secrets', root));
    const property = fc.asyncProperty(
      fc.array(hostile, { minLength: 5, maxLength: 5 }),
      fc.boolean(),
      async ([path, server, name, type, key], isPinned) => {
        const document = documentOf({
          servers: [{ url: 'https://api.example/{v}', variables: { v: { default: server } } }],
          components: { securitySchemes: { key: { type: 'apiKey', in: 'query', name: key } } },
          paths: {
            [path!]: {
              post: {
                security: [{ key: [] }],
                parameters: [{ name, in: 'query' }],
                requestBody: { content: { [type!]: {}, 'text/plain': {} } },
              },
            },
          },
        });
        const { target } = await converted(document, {
          security: { key: '{secrets.MINE}' },
          ...(isPinned && { base_url: 'https://api.example' }),
        });
        if (!target) return;
        expect(secretNamesIn(target)).toEqual(['MINE']);
        expect(connectionNamesIn(target)).toEqual([]);
        expect(target.url).toMatch(/^https:\/\/api\.example\//);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 200 });
  },
);

test('any value in any place gives a tool or a reason', async () => {
  const places = [
    'parameters',
    'requestBody',
    'security',
    'servers',
    'responses',
    'tags',
    'operationId',
    'summary',
  ];
  const property = fc.asyncProperty(
    fc.dictionary(fc.constantFrom(...places), fc.jsonValue()),
    async (operation) => {
      const { target, reason } = await posting(operation);
      expect(target ?? reason).toBeTruthy();
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('YAML keeps big integers, key order and anchors', async () => {
  const { parameters } = await converted(`
openapi: 3.0.0
servers: [{url: 'https://api.example'}]
x-id: &id {type: integer, maximum: 9223372036854775807}
paths:
  /x:
    get:
      parameters:
        - {name: b, in: query, schema: {<<: *id, minimum: 1}}
        - {name: '2', in: query, schema: {enum: [2027-01-01]}}`);
  expect(stringifyJson(parameters.properties)).toBe(
    '{"b":{"type":"integer","maximum":9223372036854775807,"minimum":1},"2":{"enum":["2027-01-01"]}}',
  );
});

test.each([
  [
    'aliases that multiply',
    `a0: &a0 [x]\n${Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`).join('\n')}`,
  ],
  ['an alias inside itself', 'a: &a [*a]'],
  ['another version', 'openapi: 4.0.0'],
  ['a document that was cut before its paths', 'openapi: 3.0.0\ninfo: {title: Shop}'],
  ['a web page', '<html></html>'],
])('%s is refused', async (_, text) => {
  await expect(convert(job(text))).rejects.toMatchObject({ code: 'invalid_request' });
});

test("a GET's optional body is left out with a note", async () => {
  const requestBody = { content: { 'application/json': { schema: object({ q: string }) } } };
  const { parameters, notes } = await converted(documentOf({ paths: { '/x': { get: { requestBody } } } }));
  expect([parameters.properties, notes]).toEqual([{}, [expect.stringContaining('body is left out')]]);
});

test('a thread that passes its time or memory is ended', async () => {
  await ensureBuilt();
  const heavy = job(`openapi: 3.0.0\nx: [${'{a: 1},'.repeat(1_000_000)}]`);
  for (const bounds of [
    { timeMs: 1, memoryMb: 1024 },
    { timeMs: 600_000, memoryMb: 48 },
  ]) {
    await expect(convertInThread(heavy, new AbortController().signal, bounds)).rejects.toMatchObject({
      code: 'too_large',
    });
  }
}, 600_000);

test('patterns match as a regular expression would', () => {
  const word = (...letters: string[]) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 });
  const property = fc.property(
    word('a', 'b', '*'),
    word('a', 'b'),
    (pattern, text) =>
      matchesWildcard(pattern, text) === new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text),
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
