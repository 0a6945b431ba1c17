import { gate, until } from '#testing';
import { calling, contents, object, string, useToolbus } from '../agents/stage';
import { ended } from '../calls/call-fixtures';
import { callsThenReports, ORDER } from './refunds';

const stage = useToolbus();
const looping =
  (name, args = ORDER) =>
  ({ tools }) =>
    tools ? calling(name, args) : 'It is done.';
const outcomes = ({ calls }) => calls.map(({ status, error }) => (status === 'failed' ? error.code : status));
const forkOf = async (t, { conversation_id }, body = {}) => ({
  conversation_id: (await t.api.post(`/v1/conversations/${conversation_id}/fork`, body)).id,
});

describe('a model that keeps asking for one call', () => {
  test.each([
    [{}, 3],
    [{ max_repeats: 1 }, 1],
  ])('with %j sends it %i times in each turn, and must then answer', async (fields, sent) => {
    const t = await stage();
    const shop = await t.tool('refund');
    await t.agent({ tools: ['refund'], ...fields }, looping('refund'));
    const turn = await t.turn();
    expect(turn).toMatchObject({ stop_reason: 'answer', output: 'It is done.' });
    expect(outcomes(turn)).toEqual([...Array(sent).fill('succeeded'), 'repeated_call']);
    expect(turn.calls.at(-1).repeat_of).toBe(turn.calls[0].id);
    expect((await t.api.get('/v1/calls?needs_attention=true')).data).toEqual([]);
    await t.next(turn);
    expect(shop.requests).toHaveLength(2 * sent);
  });

  test('is bounded within one reply too, whatever the order of keys and the nulls', async () => {
    const t = await stage();
    const shop = await t.tool('refund', { parameters: object({ a: string, b: string, note: string }) });
    const spellings = [
      { a: '1', b: '2' },
      { b: '2', a: '1' },
      { a: '1', b: '2', note: null },
      { a: '2', b: '2' },
    ];
    await t.agent({ tools: ['refund'], max_repeats: 1 }, [
      { calls: spellings.map((args) => ({ name: 'refund', arguments: args })) },
      'Done.',
    ]);
    expect(outcomes(await t.turn())).toEqual(['succeeded', 'repeated_call', 'repeated_call', 'succeeded']);
    expect(shop.requests).toHaveLength(2);
  });

  test.each([
    ['idempotent', { idempotent: true }, 'succeeded'],
    ['a mock', { mode: 'mock', mock: { output: 1 } }, 'succeeded'],
    ['given invalid arguments', { parameters: object({}, ['missing']) }, 'invalid_arguments'],
  ])('is not bounded where the tool is %s', async (_, fields, outcome) => {
    const t = await stage();
    await t.tool('poll', fields);
    await t.agent({ tools: ['poll'], max_steps: 5 }, looping('poll'));
    expect(outcomes(await t.turn())).toEqual(Array(5).fill(outcome));
  });

  test('makes another call where a variable that the tool reads has changed', async () => {
    const t = await stage();
    const fields = {
      parameters: object({ page: {} }),
      inputs: { page: { default: '{vars.page}', visible: false } },
      outputs: { variables: { page: 'next' } },
    };
    const shop = await t.tool('pay_next', fields, ({ body }) => ({ body: { next: body.page + 1 } }));
    await t.agent({ tools: ['pay_next'], variables: { page: 0 }, max_steps: 5 }, looping('pay_next'));
    await t.turn();
    expect(shop.requests.map(({ body }) => body.page)).toEqual([0, 1, 2, 3, 4]);
  });

  test('gets no second approval while the first is pending', async () => {
    const t = await stage();
    await t.tool('refund', { approval: true });
    await t.agent({ tools: ['refund'] }, looping('refund'));
    expect(await t.next(await t.turn())).toMatchObject({ output: 'It is done.', calls: [] });
    expect((await t.api.get('/v1/calls')).data).toHaveLength(1);
  });
});

describe('a call that ended unknown', () => {
  async function inDoubt(drops = 1) {
    const t = await stage();
    const shop = await t.tool('refund', {}, ({ index }) => ({ drop: index < drops, body: 'Refunded.' }));
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    const turn = await t.turn();
    return { t, shop, turn, address: `/v1/calls/${turn.calls[0].id}` };
  }

  test('is not sent again by the model, in a later turn or a fork, until it is resolved as failed', async () => {
    const { t, shop, turn, address } = await inDoubt();
    for (const again of [await t.next(turn), await t.next(await forkOf(t, turn))]) {
      expect(outcomes(again)).toEqual(['repeated_call']);
      expect(again.output).toContain('may have taken effect');
    }
    expect(shop.requests).toHaveLength(1);
    await t.api.post(`${address}/resolve`, { outcome: 'failed' });
    expect(outcomes(await t.next(turn))).toEqual(['succeeded']);
    expect(shop.requests).toHaveLength(2);
  });

  test('is not sent again while its retry by hand is in doubt', async () => {
    const { t, shop, turn, address } = await inDoubt(2);
    await t.api.post(`${address}/resolve`, { outcome: 'failed' });
    await t.api.post(`${address}/retry`);
    expect(outcomes(await t.next(turn))).toEqual(['repeated_call']);
    expect(shop.requests).toHaveLength(2);
  });

  test.each([
    ['resolve', { outcome: 'succeeded' }, 1],
    ['retry', {}, 2],
  ])('is reported as done after a %s that succeeded', async (verb, body, sent) => {
    const { t, shop, turn, address } = await inDoubt();
    await t.api.post(`${address}/${verb}`, body);
    expect((await t.next(turn)).output).toMatch(/^This was done before/);
    expect(shop.requests).toHaveLength(sent);
  });
});

describe('a fork', () => {
  const BOOK = { outputs: { variables: { booking: 'id' }, hidden: ['pin'] } };
  const booked = { body: { id: 'B-7', pin: 'PIN-31415' } };
  /** Books unless its history shows a booking, as a real model would. */
  const bookingOnce = ({ messages }) =>
    messages.some(({ tool_calls }) => tool_calls) ? 'Noted.' : calling('book');
  const lastRead = (model) => contents(model.requests.at(-1).messages).join('\n');

  test.each(['running', 'awaiting approval'])(
    'knows of a call that is %s, and then of its outcome',
    async (how) => {
      const t = await stage();
      const held = gate();
      const desk = await t.tool(
        'book',
        { ...BOOK, approval: how !== 'running' },
        async () => (await held.wait(), booked),
      );
      const model = await t.agent({ tools: ['book'] }, bookingOnce);
      const turn = await t.turn({ wait: how !== 'running' });
      if (how === 'running') await held.reached;
      const fork = await forkOf(t, turn);
      const forkOfFork = await forkOf(t, fork);
      await t.next(fork);
      expect(lastRead(model)).toContain('Its result will follow');

      if (how !== 'running') await t.api.post(`/v1/calls/${turn.calls[0].id}/approve`);
      held.open();
      await t.finished(turn);
      for (const copy of [fork, forkOfFork, fork]) {
        await t.next(copy);
        expect(lastRead(model).match(/has finished.*\n.*/g)).toEqual([
          expect.stringMatching(/\n{"id":"B-7"}$/),
        ]);
        expect((await t.api.get(`/v1/conversations/${copy.conversation_id}`)).variables).toEqual({
          booking: 'B-7',
        });
      }
      expect(desk.requests).toHaveLength(1);
    },
  );

  test('does not send a call of the original again, even if its model asks', async () => {
    const t = await stage();
    await t.tool('book', { approval: true });
    await t.agent({ tools: ['book'] }, looping('book'));
    expect(await t.next(await forkOf(t, await t.turn()))).toMatchObject({ output: 'It is done.', calls: [] });
    expect((await t.api.get('/v1/calls')).data).toHaveLength(1);
  });

  test('after a turn learns of its background call, which has ended since', async () => {
    const t = await stage();
    const held = gate();
    await t.tool('book', { ...BOOK, background: true }, async () => (await held.wait(), booked));
    const model = await t.agent({ tools: ['book'] }, bookingOnce);
    const turn = await t.turn();
    held.open();
    await t.nthTurn(turn, 1);
    await t.next(await forkOf(t, turn, { after_turn: turn.id }));
    expect(lastRead(model)).toContain('{"id":"B-7"}');
  });

  test('is told where the call was erased with the original', async () => {
    const t = await stage();
    await t.tool('book', { approval: true });
    const model = await t.agent({ tools: ['book'] }, bookingOnce);
    const turn = await t.turn();
    const fork = await forkOf(t, turn);
    await t.api.delete(`/v1/conversations/${turn.conversation_id}`);
    await t.next(fork);
    expect(lastRead(model)).toContain('has been erased');
  });
});

describe('an Idempotency-Key whose conversation has gone', () => {
  const KEY = { 'idempotency-key': 'K' };

  test.each(['model', 'workflow'])(
    "runs on another conversation, and its %s's call is counted",
    async (kind) => {
      const t = await stage();
      const shop = await t.tool('refund');
      await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
      await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', tool: 'refund' }] });
      if (kind === 'workflow') await t.api.put('/v1/agents/agent', { workflow: 'flow' });
      for (let round = 0; round < 2; round++) {
        const { id } = await t.api.post('/v1/conversations', { agent: 'agent' });
        expect(outcomes(await t.api.post('/v1/turns', { conversation_id: id, input: 'Hi' }, KEY))).toEqual([
          'succeeded',
        ]);
        await t.api.delete(`/v1/conversations/${id}`);
      }
      await t.usage((usage) => usage.tool_calls === 2);
      expect(new Set(shop.requests.map(({ headers }) => headers['idempotency-key'])).size).toBe(2);
    },
  );

  test('has its call refused at once where retention has removed the conversation', async () => {
    const t = await stage();
    const shop = await t.tool('refund');
    await t.agent({ tools: ['refund'] }, callsThenReports('refund', ORDER));
    const ask = () => t.api.post('/v1/turns', { agent: 'agent', input: 'Hi' }, KEY);
    const { conversation_id } = await ask();
    await t.api.delete(`/v1/conversations/${conversation_id}`);
    await t.toolbus.sql('DELETE FROM orchestrator.conversations WHERE id = $1', [conversation_id]);
    expect(outcomes(await ask())).toEqual(['call_erased']);
    expect(shop.requests).toHaveLength(1);
  });
});

test.each(['refusal', 'schema_enforcement_failed', 'content_filter'])(
  'a call in a reply that ends with %s is not made',
  async (finishReason) => {
    const t = await stage();
    const shop = await t.tool('refund');
    await t.agent({ tools: ['refund'] }, [{ ...calling('refund', ORDER), finishReason }, 'I cannot.']);
    const turn = await t.turn();
    expect(outcomes(turn)).toEqual(['reply_discarded']);
    await expect(t.api.post(`/v1/calls/${turn.calls[0].id}/retry`)).rejects.toThrow('409');
    expect(shop.requests).toEqual([]);
  },
);

describe('a turn that fails at the OpenAI-compatible API', () => {
  const complete = (t) =>
    t.api.send('POST', '/openai/v1/chat/completions', {
      model: 'agent',
      messages: [{ role: 'user', content: 'Hi' }],
    });
  const failure = { error: { status: 400 } };

  test.each([
    ['a call', { tools: ['refund'] }, {}, undefined, 424],
    ['an on_start call', { on_start: ['refund'] }, {}, undefined, 424],
    ['a call that ended unknown', { tools: ['refund'] }, {}, { drop: true }, 424],
    ['a call that awaits approval', { tools: ['refund'] }, { approval: true }, undefined, 424],
    ['a call that failed', { tools: ['refund'] }, {}, { status: 400 }, 502],
    ['an idempotent call', { tools: ['refund'] }, { idempotent: true }, undefined, 502],
  ])('after %s', async (_, agent: any, tool, answer, status) => {
    const t = await stage();
    await t.tool('refund', tool, answer);
    await t.agent(agent, agent.tools ? [calling('refund'), failure] : [failure]);
    const reply = await complete(t);
    const [{ id }] = (await t.api.get('/v1/calls')).data;
    expect(reply.status).toBe(status);
    expect(reply.body.error.message.includes(`refund (${id})`)).toBe(status === 424);
    expect(reply.body.error.toolbus?.effects).toEqual(
      status === 424 ? [{ call_id: id, tool: 'refund' }] : undefined,
    );
  });

  test('by being cancelled after a call is 424 too', async () => {
    const t = await stage();
    const hold = gate();
    await t.tool('refund');
    await t.agent({ tools: ['refund'] }, [calling('refund'), { text: 'Well', hold }]);
    const reply = complete(t);
    await hold.reached;
    const made = await ended(
      t.api,
      await until('the call', async () => (await t.api.get('/v1/calls')).data[0]),
    );
    await t.api.post(`/v1/turns/${made.turn_id}/cancel`);
    expect(await reply).toMatchObject({ status: 424, body: { error: { code: 'cancelled' } } });
  });
});
