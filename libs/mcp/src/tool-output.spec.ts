import { mcpOutput, withoutAttachedFiles } from '#mcp';

const data = Buffer.from('sixteen bytes ok').toString('base64');
const image = { type: 'image', mimeType: 'image/png', data };
const blob = (uri: string, mimeType?: string) => ({
  type: 'resource',
  resource: { uri, mimeType, blob: data },
});
const stored = (fields: object = {}) => ({
  file: { id: 'f1', media_type: 'image/png', size: 16, ...fields },
});

function outputOf(result: any): Promise<any> {
  let count = 0;
  return mcpOutput(result, {
    readText: (text) => Promise.resolve(text),
    storeFile: (file, { length }) => Promise.resolve({ file: { id: `f${++count}`, ...file, size: length } }),
  });
}

test.each([
  [image, {}],
  [{ ...image, type: 'audio', mimeType: 'audio/wav' }, { media_type: 'audio/wav' }],
  [{ ...image, mimeType: 'png\r\nx: y' }, { media_type: 'application/octet-stream' }],
  [
    blob('file:///a/Q1%20%E2%82%AC%00.pdf?v=1', 'application/pdf'),
    { media_type: 'application/pdf', name: 'Q1 €.pdf' },
  ],
  [blob('file:///a/..%2F..%5Cb.bin'), { media_type: 'application/octet-stream', name: 'b.bin' }],
  [blob('no uri'), { media_type: 'application/octet-stream' }],
])('%j becomes a file', async (block, fields) => {
  expect(await outputOf({ content: [block] })).toEqual(stored(fields));
});

test('a text resource and a link stay as they are', async () => {
  const content = [
    { type: 'resource', resource: { uri: 'a://b', text: 'c' } },
    { type: 'resource_link', uri: 'a://b' },
  ];
  expect(await outputOf({ content })).toEqual(content);
});

test.each([
  [{ rows: 2 }, { rows: 2 }],
  [{ content: [image] }, { content: [{ ...image, data: 'f1' }] }],
  [
    [1, 2],
    [1, 2],
  ],
  [false, false],
])(
  'beside the structured %j a file is stored once, and can be told apart',
  async (structuredContent, described) => {
    const output = await outputOf({ content: [image, image], structuredContent });
    expect([[output].flat().at(-1)._files, withoutAttachedFiles(output)]).toEqual([[stored()], described]);
  },
);

test('files past the limit are left out, with their size', async () => {
  const content = Array.from({ length: 65 }, (_, at) => ({
    ...image,
    data: Buffer.from([at]).toString('base64'),
  }));
  expect((await outputOf({ content })).slice(63)).toEqual([
    stored({ id: 'f64', size: 1 }),
    { ...image, data: '[left out: 1 bytes]' },
  ]);
});
