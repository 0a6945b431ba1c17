import { type FakeCall, gate, until } from '#testing';
import { calling } from '../agents/stage';
import { usePhone } from './line';

const stage = usePhone();
const [HOLD, STILL, APPROVAL] = ['Un instant.', 'Merci.', 'Il faut un accord.'];
const HOLDING = {
  hold_after_ms: 100,
  hold_repeat_ms: 100,
  hold_message: HOLD,
  hold_repeat_message: STILL,
  approval_message: APPROVAL,
};

/** Listens until `words` have been said, and gives all that was. A slow machine adds holding phrases anywhere. */
async function hear(call: FakeCall, words: string): Promise<string> {
  const texts = [];
  while (!texts.join(' ').includes(words)) texts.push(await call.listen());
  return texts.join(' ');
}

describe('a caller is asked to hold', () => {
  test('during on_start, a model that hangs and one that stalls, and the model learns nothing of it', async () => {
    const { agent, tool, dial, history } = await stage();
    const [lookUp, thinking, stall] = [gate(), gate(), gate()];
    await tool('who', {}, () => lookUp.wait().then(() => ({})));
    await agent({ on_start: ['who'], greeting: 'Hello.' }, [
      () => thinking.wait().then(() => ({ text: 'We close at', hold: stall })),
    ]);
    const call = await dial(HOLDING);
    expect([await call.listen(), await call.listen()]).toEqual([HOLD, STILL]);
    lookUp.open();
    await hear(call, 'Hello.');
    call.say('When?');
    await hear(call, HOLD);
    thinking.open();
    await hear(call, 'at');
    expect(await call.listen()).toBe(STILL);
    stall.open();
    await until('the answer', async () => (await history(call)).at(-1) === 'assistant: We close at');
    expect((await history(call)).join()).not.toMatch(/instant|Merci/);
  });

  test('while a background tool runs, also after a reconnect', async () => {
    const { agent, tool, dial } = await stage();
    const slow = gate();
    await tool('order', { background: true }, () => slow.wait().then(() => ({})));
    await agent({ tools: ['order'] }, [calling('order'), 'Started.', 'Done.']);
    const call = await dial(HOLDING);
    call.say('Order one');
    await hear(call, 'Started.');
    call.session.close({ SessionStatus: 'failed' });
    await call.connected(2);
    await hear(call, `${STILL} ${STILL} ${STILL}`);
    slow.open();
    await hear(call, 'Done.');
  });

  test.each(['refund', 'outer'])(
    'and told of the approval that %s awaits, also after a reconnect',
    async (name) => {
      const { api, agent, tool, dial, history, sent } = await stage();
      const shop = await tool('refund', { approval: true });
      for (const [flow, inside] of [
        ['inner', 'refund'],
        ['outer', 'inner'],
      ]) {
        await api.put(`/v1/workflows/${flow}`, { nodes: [{ id: 'a', tool: inside, arguments: {} }] });
        await api.put(`/v1/tools/${flow}`, { target: { type: 'workflow', name: flow } });
      }
      await agent({ tools: [name] }, [calling(name), 'Refunded.']);
      const call = await dial(HOLDING);
      call.say('A refund');
      await hear(call, `${APPROVAL} ${STILL} ${STILL}`);
      // The session that broke may not have got to say it.
      call.session.close({ SessionStatus: 'failed' });
      await call.connected(2);
      await sent(call, APPROVAL);
      const [{ id }] = (await api.get('/v1/calls?status=awaiting_approval&tool=refund')).data;
      await api.post(`/v1/calls/${id}/approve`, {});
      await hear(call, 'Refunded.');
      expect(shop.requests).toHaveLength(1);
      expect((await history(call)).join()).not.toMatch(/instant|Merci|accord/);
    },
  );
});

describe('after a cough', () => {
  test('a finished answer goes on, and stays whole in the history', async () => {
    const { agent, dial, history, nthTurn, conversationOf } = await stage();
    await agent({ greeting: 'Hello. This is the bike shop.' }, []);
    const call = await dial({ resume_after_ms: 100 });
    await nthTurn(conversationOf(call), 0);
    await until('the end of the text', () => call.session.messages.at(-1)?.last);
    await call.interruptAfter('This is');
    expect(await call.listen()).toBe('This is the bike shop.');
    expect(await history(call)).toEqual(['assistant: Hello. This is the bike shop.']);
  });

  test('a model that was stopped is asked to go on', async () => {
    const { agent, dial, history } = await stage();
    await agent({}, [{ text: 'We close at', hold: gate() }, 'At six.']);
    const call = await dial({ resume_after_ms: 100 });
    call.say('When?');
    await until('the last word', () => call.session.unplayed === 'We close at');
    await call.interruptAfter('We close');
    expect(await call.listen()).toBe('At six.');
    expect((await history(call)).slice(1, 3)).toEqual([
      'assistant: We close',
      expect.stringContaining('go on'),
    ]);
  });

  test('the model is asked to go on with the result that it had', async () => {
    const { agent, tool, dial, sent } = await stage();
    const shop = await tool('order', {}, { body: 'A-17' });
    const model = await agent({ tools: ['order'] }, [
      calling('order'),
      { text: 'It is', hold: gate() },
      'Done.',
    ]);
    const call = await dial({ resume_after_ms: 100 });
    call.say('Order one');
    await call.interruptAfter('It');
    await sent(call, 'Done.');
    expect([shop.requests.length, JSON.stringify(model.requests[2])]).toEqual([
      1,
      expect.stringContaining('A-17'),
    ]);
  });

  test.each([{}, { approval: true }])(
    'an open call of a tool with %j is made once, and answered',
    async (fields) => {
      const { api, agent, tool, dial, sent, nthTurn, turnsOf, conversationOf } = await stage();
      const slow = gate();
      const shop = await tool('order', fields, () => slow.wait().then(() => ({ body: 'A-17' })));
      const model = await agent({ tools: ['order'] }, [
        { text: 'I will order it.', ...calling('order') },
        'Done.',
      ]);
      const call = await dial({
        hold_repeat_ms: 100,
        hold_repeat_message: STILL,
        approval_message: APPROVAL,
        resume_after_ms: 100,
      });
      call.say('Order one');
      await (fields.approval ? sent(call, APPROVAL) : slow.reached);
      await call.interruptAfter('I will');
      expect((await nthTurn(conversationOf(call), 0)).stop_reason).toBe('interrupted');
      await hear(call, `${STILL} ${STILL}`);
      const [{ id }] = (await api.get('/v1/calls')).data;
      if (fields.approval) await api.post(`/v1/calls/${id}/approve`, {});
      slow.open();
      await hear(call, 'Done.');
      expect([shop.requests.length, JSON.stringify(model.requests[1])]).toEqual([
        1,
        expect.stringContaining('A-17'),
      ]);
      expect(await turnsOf(conversationOf(call))).toHaveLength(2);
    },
  );
});

test('a silent caller is reminded and hung up on, which ends the conversation', async () => {
  const { api, agent, dial, conversationOf } = await stage();
  await agent({}, []);
  const line = {
    reminder_after_ms: 100,
    resume_after_ms: 100,
    max_reminders: 2,
    fallback_number: '+12025550111',
  };
  const call = await dial(
    { ...line, reminder_message: 'Allo?', goodbye_message: 'Adieu.' },
    { reportsPlayback: false },
  );
  expect([await call.outcome, call.session.unplayed]).toEqual([{}, 'Allo? Allo? Adieu.']);
  const events = await api.events('GET', `/v1/conversations/${conversationOf(call).conversation_id}/events`);
  expect((await events.next('conversation.ended')).data).toEqual({ reason: 'hang_up' });
});

test('an approval outlasts a caller who was held for too long, and its result is kept', async () => {
  const { api, agent, tool, dial, history, conversationOf } = await stage();
  const shop = await tool('refund', { approval: true }, { body: 'R-4471' });
  await agent({ tools: ['refund'] }, [calling('refund')]);
  const call = await dial({ hold_repeat_ms: 100, max_hold_ms: 100 }, { reportsPlayback: false });
  call.say('A refund');
  const events = await api.events('GET', `/v1/conversations/${conversationOf(call).conversation_id}/events`);
  const { data } = await events.next('call.awaiting_approval');
  await events.next('conversation.ended');
  await api.post(`/v1/calls/${data.id}/approve`, {});
  await until('the result', async () => (await history(call)).at(-1).includes('R-4471'));
  expect(shop.requests).toHaveLength(1);
});
