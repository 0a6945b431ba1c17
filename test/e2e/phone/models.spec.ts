import { PHONE_LINE_DEFAULTS } from '#contracts';
import { fakeModel, gate } from '#testing';
import { calling, object, string } from '../agents/stage';
import { usePhone } from './line';

const stage = usePhone();
const SORRY = PHONE_LINE_DEFAULTS.error_message;
const refusal = { finishReason: 'content_filter' };

test.each([
  ['a cut-off reply', [{ text: 'It costs', finishReason: 'length' }], ['It costs'], 'length'],
  ['a reply cut off before its first word', [{ finishReason: 'length' }], [SORRY], 'length'],
  ['a refusal', [{ text: 'I cannot.', ...refusal }], ['I cannot.'], 'refusal'],
  ['a refusal without words', [refusal], [SORRY], 'refusal'],
  ['empty replies', [{}, {}, {}], [SORRY], 'model_empty'],
  ['an answer with nothing to say', ['🎉\n\n---'], [SORRY], 'answer'],
  ['empty replies after a call', [{ text: 'Sure.', ...calling('note') }, {}, {}, {}], ['Sure.'], 'silent'],
])('what a caller hears of %s', async (_what, replies, heard, ending) => {
  const { agent, tool, dial, nthTurn, conversationOf, sent } = await stage();
  await tool('note');
  await agent({ tools: ['note'] }, [...replies, 'Yes.']);
  const call = await dial();
  call.say('How much?');
  const turn = await nthTurn(conversationOf(call), 0);
  expect(turn.error?.code ?? turn.stop_reason).toBe(ending);
  for (const words of heard) expect(await call.listen()).toBe(words);
  call.say('Hello?');
  await sent(call, 'Yes.');
  expect(call.session.unplayed).toBe('Yes.');
});

test('words that do not fit the context are apologised for, and the next are answered', async () => {
  const { agent, dial, nthTurn, conversationOf } = await stage();
  await agent({}, ['Yes.'], { context_tokens: 2000 });
  const call = await dial();
  call.say('And another thing. '.repeat(1000));
  expect(await call.listen()).toBe(SORRY);
  expect((await nthTurn(conversationOf(call), 0)).error.code).toBe('context_overflow');
  call.say('Hello?');
  expect(await call.listen()).toBe('Yes.');
});

test('a caller holds through an outage, and is apologised to long before the patience ends', async () => {
  const { agent, dial, sent } = await stage();
  let isDown = true;
  await agent({}, () => (isDown ? { error: { status: 503 } } : 'Yes.'), { patience_ms: 600_000 });
  const call = await dial({ hold_after_ms: 100 });
  call.say('Hello?');
  expect([await call.listen(), await call.listen()]).toEqual([PHONE_LINE_DEFAULTS.hold_message, SORRY]);
  isDown = false;
  call.say('Hello?');
  await sent(call, 'Yes.');
});

test.each(['hangs', 'breaks off'])(
  'a fallback answers for a model that %s in mid-sentence',
  async (fault) => {
    const { api, agent, tool, using, dial, history, sent } = await stage();
    const shop = await tool('order');
    const hold = gate();
    await api.put('/v1/models/spare', (await using(fakeModel(['That is **ten** euros.']))).definition);
    const replies = [calling('order'), { text: 'It costs **nine', hold, drop: true }];
    await agent({ tools: ['order'] }, replies, { fallbacks: ['spare'] });
    const call = await dial();
    call.say('Order one');
    await sent(call, 'It costs');
    if (fault === 'breaks off') hold.open();
    expect([await call.listen(), await call.listen()]).toEqual(['It costs', 'That is ten euros.']);
    expect((await history(call)).at(-1)).toBe('assistant: That is **ten** euros.');
    expect(shop.requests).toHaveLength(1);
  },
);

test("an agent's output_schema is spoken as its JSON, and a miss is not spoken", async () => {
  const { agent, dial } = await stage();
  const replies = ['In Bern.', '```json\n{"town":"Bern"}\n```', 'Bern.', 'Bern!'];
  await agent({ output_schema: object({ town: string }, ['town']), max_steps: 2 }, replies);
  const call = await dial();
  call.say('Where?');
  expect(await call.listen()).toBe('{"town":"Bern"}');
  call.say('Where?');
  expect(await call.listen()).toBe(SORRY);
});
