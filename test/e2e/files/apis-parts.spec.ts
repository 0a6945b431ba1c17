import { randomBytes } from 'node:crypto';
import { LIMITS } from '#contracts';
import { useToolbus } from '../agents/stage';
import { useDoors } from '../apis/doors';

const begin = useToolbus();
const doors = useDoors();
const PNG = Buffer.from('\x89PNG\r\n\x1a\n\xff', 'latin1');
const image = { type: 'file', media_type: 'image/png', data: PNG.toString('base64'), name: 'a.png' };
const look = { type: 'text', text: 'Look' };
const ID = '01890000-0000-7000-8000-000000000000';

async function stage() {
  const staged = await begin();
  const model = await staged.agent({}, () => 'Seen.', { accepts: ['image/*'] });
  const stored = async () => (await staged.api.get('/v1/files')).data;
  const open = async (): Promise<string> =>
    (await staged.api.post('/v1/conversations', { agent: 'agent', user: 'ann' })).id;
  return { ...staged, model, stored, open };
}

describe('inline data', () => {
  type Stage = Awaited<ReturnType<typeof stage>>;
  const input = [look, image];
  const tokenFor = async ({ api }: Stage, id: string) =>
    (await api.post(`/v1/conversations/${id}/tokens`)).token;

  test.each<[string, (staged: Stage, id: string, key: Record<string, string>) => Promise<unknown>]>([
    ['a turn', ({ api }, id, key) => api.post('/v1/turns', { conversation_id: id, input }, key)],
    [
      'a streamed turn',
      async ({ api }, id, key) =>
        (await api.events('POST', '/v1/turns', { conversation_id: id, input, stream: true }, key)).next(
          'turn.finished',
        ),
    ],
    [
      'a message',
      ({ api }, id, key) =>
        api.post(`/v1/conversations/${id}/messages`, { role: 'user', content: input }, key),
    ],
    [
      "a browser's turn",
      async (staged, id, key) =>
        staged.toolbus.client(await tokenFor(staged, id)).post('/v1/turns', { input }, key),
    ],
    [
      "a browser's socket",
      async (staged, id) => {
        const socket = doors.socket(staged.toolbus, await tokenFor(staged, id), id);
        expect((await socket.ask({ type: 'turn', input, idempotency_key: 'once' })).type).toBe('reply');
        await socket.frame(({ event }) => event === 'turn.finished');
      },
    ],
  ])("of %s is stored once, as the conversation's user's, and held by it", async (_door, send) => {
    const staged = await stage();
    const { api, open, stored, messages } = staged;
    const id = await open();
    for (let repeat = 0; repeat < 2; repeat++) await send(staged, id, { 'idempotency-key': 'once' });
    const files = await stored();
    expect(files).toMatchObject([{ media_type: 'image/png', size: PNG.length, name: 'a.png', user: 'ann' }]);
    expect(
      (await messages({ conversation_id: id })).filter(({ role }: any) => role === 'user'),
    ).toMatchObject([{ content: 'Look', parts: [look, { type: 'file', file_id: files[0].id }] }]);
    expect((await api.get(`/v1/files?conversation_id=${id}`)).data).toEqual(files);
  });

  test('may differ under an Idempotency-Key only if its first request was refused', async () => {
    const { api } = await stage();
    const send = (agent: string, data: string) =>
      api.send('POST', '/v1/turns', { agent, input: [{ ...image, data }] }, { 'idempotency-key': 'once' });
    expect((await send('missing', 'AAAA')).status).toBe(404);
    expect((await send('agent', 'BBBB')).status).toBe(200);
    expect((await send('agent', 'CCCC')).body.code).toBe('idempotency_mismatch');
  });

  test("is not stored for another user's conversation, and says what to do past a request's limit", async () => {
    const { toolbus, api, open, stored } = await stage();
    const bob = toolbus.client((await api.post('/v1/keys', { scopes: ['run'], user: 'bob' })).api_key);
    expect((await bob.send('POST', '/v1/turns', { conversation_id: await open(), input })).status).toBe(404);
    const large = [{ ...image, data: 'A'.repeat(LIMITS.requestBytes) }];
    expect((await api.send('POST', '/v1/turns', { agent: 'agent', input: large })).body).toMatchObject({
      status: 413,
      detail: expect.stringContaining('POST /v1/files'),
    });
    expect(await stored()).toEqual([]);
  });

  test('keeps its order in the most parts that a message may have', async () => {
    const { turn, messages } = await stage();
    const names = Array.from({ length: LIMITS.partsPerMessage }, (_, index) => `${index}.txt`);
    const parts = names.map((name) => ({ type: 'file', media_type: 'text/plain', data: '', name }));
    const [message] = await messages(await turn({ input: parts }));
    expect(message.parts.map(({ name }: any) => name)).toEqual(names);
  });
});

test('a message that was read can be posted back, and a browser sees its parts', async () => {
  const { toolbus, api, turn, messages } = await stage();
  const first = await turn({ input: [look, image] });
  const [message] = await messages(first);
  const path = `/v1/conversations/${first.conversation_id}`;
  expect(await api.post(`${path}/messages`, message)).toMatchObject({
    content: 'Look',
    parts: message.parts,
  });
  const browser = toolbus.client((await api.post(`${path}/tokens`)).token);
  expect((await browser.get(`${path}/messages`)).data[0].parts).toEqual(message.parts);
});

test.each<[object, string]>([
  [{ input: [] }, 'input'],
  [{ input: ['Look'] }, 'input[0]'],
  [{ input: [{ type: 'image' }] }, 'input[0].type'],
  [{ input: [look, { type: 'text' }] }, 'input[1].text'],
  [{ input: [{ ...look, file_id: ID }] }, 'input[0].file_id'],
  [{ input: [{ type: 'file' }] }, 'input[0]'],
  [{ input: [{ type: 'file', file_id: 'file-1' }] }, 'input[0].file_id'],
  [{ input: [{ type: 'file', url: 'a.png' }] }, 'input[0].url'],
  [{ input: [{ ...image, text: 'Look' }] }, 'input[0].text'],
  [{ input: [{ ...image, file_id: ID }] }, 'input[0].data'],
  [{ input: [{ type: 'file', data: 'AAAA' }] }, 'input[0].media_type'],
  [{ input: [{ ...image, media_type: 'image/png\r\nX: y' }] }, 'input[0].media_type'],
  [{ input: [{ ...image, name: '' }] }, 'input[0].name'],
  [{ input: [look], parts: [look] }, 'parts'],
  ...['AAA', 'AA-_', 'AAA\n', 'A===', 'AA==AAAA', 'data:image/png;base64,AA'].map(
    (data): [object, string] => [{ parts: [image, { ...image, data }] }, 'parts[1].data'],
  ),
])('%j is refused for %s, and nothing is stored', async (fields, field) => {
  const { api, stored } = await stage();
  const { body } = await api.send('POST', '/v1/turns', { agent: 'agent', ...fields });
  expect(body).toMatchObject({ status: 400, errors: [{ field }] });
  expect(await stored()).toEqual([]);
});

describe('the openai package', () => {
  const dataUrl = (type: string, bytes: Buffer) => `data:${type};base64,${bytes.toString('base64')}`;
  const imageAt = (url: string) => ({ type: 'image_url', image_url: { url, detail: 'high' } });
  async function chat() {
    const staged = await stage();
    const openai = doors.openai(staged.toolbus, staged.api.apiKey);
    const complete = (messages: object[], fields = {}, options = {}) =>
      openai.chat.completions.create({ model: 'agent', messages, ...fields }, options);
    return { ...staged, complete };
  }

  test("sends screenshots that are past a request's usual limit, also in the history", async () => {
    const { complete, model } = await chat();
    const urls = [1, 2].map(() => dataUrl('image/png', Buffer.concat([PNG, randomBytes(3_500_000)])));
    const completion = await complete([
      { role: 'user', content: [look, imageAt(urls[0])] },
      { role: 'assistant', content: 'And?' },
      { role: 'user', content: [imageAt(urls[1])] },
    ]);
    expect(completion.choices[0].message.content).toBe('Seen.');
    const sent = JSON.stringify(model.requests[0]);
    expect(urls.map((url) => sent.includes(url))).toEqual([true, true]);
  });

  test("sends a file, a file's id and audio, which are stored once for the user", async () => {
    const { api, complete, stored, messages } = await chat();
    const { id } = await api.post('/v1/files?name=old.csv', 'a,b', { 'content-type': 'text/csv' });
    const content = [
      { type: 'file', file: { filename: 'a.pdf', file_data: dataUrl('application/pdf', PNG) } },
      { type: 'file', file: { file_id: id } },
      { type: 'input_audio', input_audio: { format: 'mp3', data: 'AAAA' } },
    ];
    const options = { headers: { 'Idempotency-Key': 'once' } };
    for (let repeat = 0; repeat < 2; repeat++)
      await complete([{ role: 'user', content }], { user: 'ann' }, options);
    expect((await stored()).map(({ user }: any) => user)).toEqual(['ann', 'ann', undefined]);
    const [{ id: conversation_id }] = (await api.get('/v1/conversations')).data;
    expect((await messages({ conversation_id }))[0].parts).toMatchObject([
      { media_type: 'application/pdf', name: 'a.pdf' },
      { file_id: id },
      { media_type: 'audio/mpeg', size: 3 },
    ]);
  });

  test('may send null for the fields that a text does not have', async () => {
    const { complete } = await chat();
    const content = [{ ...look, image_url: null, file: null, input_audio: null }];
    expect((await complete([{ role: 'user', content }])).choices[0].message.content).toBe('Seen.');
  });

  test('is refused a remote URL, which is never fetched', async () => {
    const { complete, tool } = await chat();
    const endpoint = await tool('picture');
    await expect(complete([{ role: 'user', content: [imageAt(endpoint.url)] }])).rejects.toMatchObject({
      status: 400,
      param: 'messages[0].content[0].image_url.url',
      message: expect.stringContaining('fetches no remote URL'),
    });
    expect(endpoint.requests).toEqual([]);
  });

  test.each<[object, string, string?]>([
    [imageAt('data:image/png,abc'), '.image_url.url'],
    [imageAt('data:;base64,AAAA'), '.image_url.url'],
    [imageAt('data:image/png;base64,A*AA'), '.image_url.url'],
    [{ type: 'file', file: {} }, '.file'],
    [{ type: 'file', file: { file_id: 'file-abc' } }, '.file.file_id'],
    [{ type: 'input_audio', input_audio: { format: 'ogg', data: '' } }, '.input_audio.format'],
    [{ type: 'video' }, ''],
    [imageAt('data:image/png;base64,AAAA'), '', 'assistant'],
  ])('is refused %j', async (part, field, role = 'user') => {
    const { complete } = await chat();
    await expect(complete([{ role, content: [part] }])).rejects.toMatchObject({
      status: 400,
      param: `messages[0].content[0]${field}`,
    });
  });

  test('gets no more room for anything but files', async () => {
    const { api, complete } = await chat();
    const long = 'A'.repeat(LIMITS.requestBytes);
    const tooLarge = imageAt(dataUrl('image/png', Buffer.alloc(LIMITS.fileBytes + 1)));
    for (const content of [long, `;base64,${long}`, [tooLarge]])
      await expect(complete([{ role: 'user', content }])).rejects.toMatchObject({ status: 413 });
    const values = `{"messages":[${'{},'.repeat(10_000_000)}{}]}`;
    expect((await api.send('POST', '/openai/v1/chat/completions', values)).status).toBe(413);
  });
});
