import { calling, contents, offered, useToolbus } from './stage';

const stage = useToolbus();
const words = (count: number) => 'word '.repeat(count);
/** The fake provider's tokenizer. */
const tokensOf = ({ messages, tools = [] }) => Math.ceil(JSON.stringify([messages, tools]).length / 4);
const refunding = ({ messages }) => {
  const last = messages.at(-1);
  return last.role === 'tool'
    ? 'Done.'
    : calling('refund', { order: /order (\d+)$/.exec(last.content)?.[1] });
};

test('no request passes context_tokens, old results go first, and the model still knows its refunds', async () => {
  const t = await stage();
  await t.tool('refund', {}, { body: `Refunded. ${words(5000)}` });
  const model = await t.agent({ prompt: 'Help.', tools: ['refund'] }, refunding, { context_tokens: 2500 });
  const first = await t.turn({ input: 'Refund order 0' });
  for (let order = 1; order < 20; order++) await t.next(first, { input: `Refund order ${order}` });

  expect(model.requests).toHaveLength(40);
  expect(Math.max(...model.requests.map(tokensOf))).toBeLessThanOrEqual(2500);
  expect(contents(model.requests[9].messages).filter((text) => text.startsWith('user'))).toHaveLength(5);
  const last = contents(model.requests.at(-1).messages).join('\n');
  expect(last).not.toContain('Refund order 0');
  expect(last).toMatch(/- refund \{"order":"\d+"\} gave: Refunded\./);
  expect((await t.messages(first))[2].content).toBe(`Refunded. ${words(5000)}`);
});

test('a message that cannot fit fails its turn with the cause, and is not sent', async () => {
  const t = await stage();
  const model = await t.agent({}, () => 'Noted.', { context_tokens: 1000 });
  const first = await t.turn({ input: 'I am Ada' });
  expect((await t.next(first, { input: words(5000) })).error).toEqual({
    code: 'context_overflow',
    message: expect.stringContaining('raise context_tokens'),
  });
  expect((await t.next(first)).output).toBe('Noted.');
  expect(model.requests.map(({ messages }) => messages[0].content)).toEqual(['I am Ada', 'I am Ada']);
});

test('a turn with no room to show its call fails, rather than make the call again', async () => {
  const t = await stage();
  const refund = await t.tool('refund');
  await t.agent({ tools: ['refund'] }, refunding, { context_tokens: 4000 });
  const turn = await t.turn({ input: `${words(2720)}order 1` });
  expect([turn.error.code, refund.requests.length]).toEqual(['context_overflow', 1]);
});

test('a model that cannot be shown all its calls can make no more', async () => {
  const t = await stage();
  await t.tool('refund', {}, { body: words(100) });
  const calls = Array.from({ length: 40 }, (_, order) => ({ name: 'refund', arguments: { order } }));
  const model = await t.agent({ tools: ['refund'] }, [{ calls }, 'Done.'], { context_tokens: 1500 });
  await t.turn();
  expect(model.requests.map(offered)).toEqual([['refund'], []]);
});

test("a schema's second copy and a quoted miss stay within context_tokens too", async () => {
  const t = await stage();
  const model = await t.agent({}, (_, index) => (index % 2 === 0 ? words(400) : '{}'), {
    context_tokens: 3000,
  });
  const output_schema = { type: 'object', description: words(500) };
  const first = await t.turn({ input: words(700), output_schema });
  expect((await t.next(first, { input: words(700), output_schema })).data).toEqual({});
  expect(Math.max(...model.requests.map((request) => JSON.stringify(request).length / 4))).toBeLessThan(3000);
});

describe.each([
  [
    'with figures',
    (size) =>
      `This model's maximum context length is 2000 tokens. However, your messages resulted in ${size} tokens.`,
  ],
  ['without figures', () => 'Your input exceeds the context window of this model.'],
])('a refusal for length %s', (_, messageOf) => {
  const within = (script) => (request) =>
    tokensOf(request) > 2000
      ? { error: { status: 400, message: messageOf(tokensOf(request)) } }
      : script(request);

  test('is recovered from in mid-turn, is remembered, and repeats no call', async () => {
    const t = await stage();
    const refund = await t.tool('refund', {}, { body: words(400) });
    const model = await t.agent({ tools: ['refund'] }, within(refunding));
    const turns = [await t.turn({ input: 'Refund order 0' })];
    for (let order = 1; order < 15; order++)
      turns.push(await t.next(turns[0], { input: `Refund order ${order}` }));
    expect(turns.map(({ output }) => output)).toEqual(Array(15).fill('Done.'));
    expect(refund.requests).toHaveLength(15);
    expect(model.requests).toHaveLength(31);

    const fork = await t.api.post(`/v1/conversations/${turns[0].conversation_id}/fork`, {});
    expect((await t.next({ conversation_id: fork.id })).output).toBe('Done.');
  });

  test('repeats no call where the prompt leaves little room', async () => {
    const t = await stage();
    const refund = await t.tool('refund');
    await t.agent({ prompt: words(1380), tools: ['refund'] }, within(refunding));
    const first = await t.turn({ input: 'Refund order 0' });
    for (let order = 1; order < 8; order++) await t.next(first, { input: `Refund order ${order}` });
    expect(refund.requests.map(({ body }) => body.order).join('')).toBe('01234567');
  });

  test('fails only the turn whose own message is too long', async () => {
    const t = await stage();
    await t.agent(
      {},
      within(() => 'Noted.'),
    );
    const first = await t.turn({ input: words(50_000) });
    expect(first.error.code).toBe('context_overflow');
    expect((await t.next(first, { input: 'Hi' })).output).toBe('Noted.');
  });
});

test('where a provider counts more than was estimated, the next request is shorter', async () => {
  const t = await stage();
  const counting = (request) => ({ text: 'Noted.', usage: { input: tokensOf(request) * 2, output: 1 } });
  const model = await t.agent({}, counting, { context_tokens: 2000 });
  const first = await t.turn({ input: words(100) });
  for (let count = 0; count < 20; count++) await t.next(first, { input: words(100) });
  expect(model.requests.filter((request) => tokensOf(request) * 2 > 2000).length).toBeLessThanOrEqual(1);
});
