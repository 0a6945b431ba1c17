import { FAKE_PUBLIC_URL, FakeRelaySession, gate, readTwiml, twilioSid, until } from '#testing';
import { calling, contents } from '../agents/stage';
import { usePhone } from './line';

const stage = usePhone();
const SORRY = 'Sorry, something went wrong. Please say that again.';
const UNAVAILABLE = 'Sorry, I cannot take your call right now.';
const newCall = () => ({ CallSid: twilioSid('CA'), From: '+12025550143', To: '+12025550100' });
const spoken = (request: any) => contents(request.messages.filter(({ role }: any) => role !== 'system'));

describe('a phone line', () => {
  test('keeps its token secret, and holds on to its agent', async () => {
    const { api, agent, line, twilio, toolbus } = await stage();
    await agent({ greeting: 'Hello.' }, []);
    const saved = await line();
    expect(saved).toMatchObject({
      auth_token: '[redacted]',
      voice_url: `${FAKE_PUBLIC_URL}/twilio/${api.id}/main`,
    });
    expect(await api.put('/v1/phone-lines/main', saved)).toEqual(saved);
    expect((await api.get('/v1/phone-lines')).data).toEqual([saved]);
    expect(await (await twilio.dial(saved.voice_url)).listen()).toBe('Hello.');
    expect(
      JSON.stringify(await toolbus.sql('SELECT body FROM registry.versions')) + toolbus.logs(),
    ).not.toContain(twilio.authToken);
    expect((await api.send('DELETE', '/v1/agents/agent')).body.detail).toContain('phone line "main"');
  });

  test.each([
    ['agent', 'nobody'],
    ['auth_token', '{secrets.MISSING}'],
    ['auth_token', '{vars.token}'],
    ['auth_token', 'pasted\n'],
    ['voice', 'a\u0000b'],
    ['variables', { key: '{secrets.KEY}' }],
    ['fallback_number', '555 0100'],
    ['hold_repeat_ms', 0],
    ['hang_up_after_ms', 2 ** 31],
    ['max_reminders', -1],
    ['hold_message', ''],
  ])('refuses %s: %j', async (field, value) => {
    const { api, agent } = await stage();
    await agent({}, []);
    const { status, body } = await api.send('PUT', '/v1/phone-lines/main', {
      agent: 'agent',
      auth_token: 't',
      [field]: value,
    });
    expect([status, body.errors[0].field]).toEqual([400, field]);
  });

  test('keeps its settings as text in the TwiML', async () => {
    const { agent, dial } = await stage();
    await agent({}, []);
    const hints = `R&D &amp; "><Hangup/> 'Tromsø' 🦷`;
    const call = await dial({ hints, language: 'nb-NO', tts_provider: 'Google' });
    expect(call.connects[0].children[0].attributes).toMatchObject({
      hints,
      language: 'nb-NO',
      ttsProvider: 'Google',
    });
  });
});

describe('signatures', () => {
  test('guard both webhooks, and a retried call opens one conversation', async () => {
    const { api, agent, line, twilio } = await stage();
    await agent({}, []);
    await api.put('/v1/secrets/TWILIO', { value: twilio.authToken });
    const { voice_url: url } = await line({ auth_token: '{secrets.TWILIO}' });
    const form = { ...newCall(), CallerName: 'Åse & Co + 1', CallerCity: '' };
    const refusals = [
      await twilio.post(url, form, ''),
      await twilio.post(url, form, twilio.sign(url, form, 'another token')),
      await twilio.post(url, { ...form, From: '+12025550199' }, twilio.sign(url, form)),
      await twilio.post(`${url}2`, form),
      await twilio.post(url.replace(api.id, 'nobody'), form),
    ];
    expect(refusals.map(({ status }) => status)).toEqual([403, 403, 403, 403, 403]);
    expect((await twilio.post(url, { From: form.From })).status).toBe(400);
    expect((await api.get('/v1/conversations')).data).toEqual([]);

    const withPort = twilio.sign(url.replace('.example', '.example:443'), form);
    const answers = await Promise.all([
      twilio.post(url, form),
      twilio.post(url, form),
      twilio.post(url, form, withPort),
    ]);
    expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
    expect((await api.get('/v1/conversations')).data).toHaveLength(1);

    const { action } = readTwiml(answers[0].text)[0].attributes;
    expect((await twilio.post(action, form, twilio.sign(url, form))).status).toBe(403);
    expect((await twilio.post(action, newCall())).status).toBe(400);
    const claim = { ...form, SessionStatus: 'ended', HandoffData: '{"transfer":{"number":"+12025550199"}}' };
    expect(readTwiml((await twilio.post(action, claim)).text).map(({ name }) => name)).toEqual([
      'Say',
      'Hangup',
    ]);
  });

  test('bind a socket to its call', async () => {
    const { agent, dial, twilio } = await stage();
    const model = await agent({ greeting: 'Hello.' }, []);
    const [first, second] = [await dial(), await dial()];
    const [url, otherUrl] = [first, second].map((call) => call.connects[0].children[0].attributes.url);
    for (const signature of ['', twilio.sign(otherUrl), twilio.sign(url.replace('wss:', 'https:'))]) {
      await expect(FakeRelaySession.open(twilio.route(url), signature)).rejects.toThrow('403');
    }
    const session = await FakeRelaySession.open(twilio.route(url), twilio.sign(url));
    session.send({ type: 'setup', callSid: second.form.CallSid });
    session.send({ type: 'prompt', voicePrompt: 'Hello', last: true });
    await session.ended;
    expect([session.messages, model.requests]).toEqual([[], []]);
  });
});

describe('a call', () => {
  test('opens with on_start and the greeting, even if the caller speaks first, and streams its answers', async () => {
    const { agent, tool, dial, sent } = await stage();
    const [lookUp, hold] = [gate(), gate()];
    await tool(
      'who',
      { outputs: { variables: { name: 'name' } } },
      async () => (await lookUp.wait(), { body: { name: 'Kim' } }),
    );
    const model = await agent(
      {
        prompt: '{system.from} called {system.to}.',
        on_start: ['who'],
        greeting: '{vars.shop}. Hello, {vars.name}.',
      },
      [{ text: 'We close at six.', hold }],
    );
    const call = await dial({ variables: { shop: 'Bike shop' } });
    for (const noise of [
      'not JSON',
      'null',
      { type: 'prompt' },
      { type: 'new' },
      { type: 'error', description: 'Oh' },
    ]) {
      call.session.send(noise);
    }
    call.say('When do', { last: false });
    call.say(' ');
    call.say('When do you close?');
    await lookUp.reached;
    lookUp.open();
    expect(await call.listen()).toBe('Bike shop. Hello, Kim.');
    await sent(call, 'We close at six.');
    expect(call.session.messages.at(-1)).toEqual({ type: 'text', token: ' six.', last: false });
    hold.open();
    expect(await call.listen()).toBe('We close at six.');
    expect(model.requests[0].messages[0].content).toContain('+12025550143 called +12025550100.');
    expect(spoken(model.requests[0]).at(-1)).toBe('user: When do you close?');
  });

  test('speaks during a call, and again when a background result arrives', async () => {
    const { agent, tool, dial } = await stage();
    const slow = gate();
    await tool(
      'order',
      { background: true, speech: { during: { text: 'One moment.' } } },
      async () => (await slow.wait(), {}),
    );
    await agent({ tools: ['order'] }, [
      { text: 'Sure.', ...calling('order') },
      'It is under way.',
      'It is done.',
    ]);
    const call = await dial();
    call.say('Order one');
    expect([await call.listen(), await call.listen(), await call.listen()]).toEqual([
      'Sure.',
      'One moment.',
      'It is under way.',
    ]);
    slow.open();
    expect(await call.listen()).toBe('It is done.');
  });

  test("says a workflow's answer, although the caller spoke while it ran", async () => {
    const { api, tool, dial, turnsOf, conversationOf, sent } = await stage();
    const slow = gate();
    await tool('note', {}, ({ body }) => slow.wait().then(() => ({ body: `Noted ${body.text}.` })));
    await api.put('/v1/workflows/flow', {
      nodes: [{ id: 'a', tool: 'note', arguments: { text: '{input.message}' } }],
    });
    await api.put('/v1/agents/agent', { workflow: 'flow' });
    const call = await dial();
    call.say('milk');
    await slow.reached;
    call.say('eggs');
    await until('the second turn', async () => (await turnsOf(conversationOf(call))).length === 2);
    slow.open();
    await sent(call, 'Noted eggs.');
    expect(call.session.unplayed).toContain('Noted milk.');
  });

  test('gathers keys into one turn', async () => {
    const { agent, dial } = await stage();
    await agent({}, (request) => `Got ${request.messages.at(-1).content}`);
    const patient = await dial({ keypad_timeout_ms: 60_000 });
    patient.press('0412#');
    expect(await patient.listen()).toBe('Got [keypad: 0412#]');
    const brisk = await dial({ keypad_timeout_ms: 1 });
    brisk.press('7');
    expect(await brisk.listen()).toBe('Got [keypad: 7]');
  });

  test('hears keys that are pressed while the agent speaks', async () => {
    const { agent, dial, sent } = await stage();
    await agent({ greeting: 'Key in your number.' }, (request) => `Got ${request.messages.at(-1).content}`);
    const call = await dial();
    await sent(call, 'Key in');
    call.press('12#');
    await sent(call, 'Got [keypad: 12#]');
  });

  test('speaks Markdown as plain words, and cuts the Markdown where it is interrupted', async () => {
    const { agent, dial, sent } = await stage();
    const model = await agent({}, ['## Hours\n* **Monday**: nine to five\n* **Friday**: closed', 'Yes.']);
    const call = await dial();
    call.say('When?');
    await sent(call, 'closed');
    expect(call.session.unplayed).toBe('Hours.\nMonday: nine to five.\nFriday: closed');
    await call.interruptAfter('to five');
    call.say('Really?');
    await sent(call, 'Yes.');
    expect(spoken(model.requests[1])[1]).toBe('assistant: ## Hours\n* **Monday**: nine to five');
  });

  test('starts a broken answer again, apologises for a failed one, and goes on', async () => {
    const { agent, dial, history, sent } = await stage();
    await agent({}, [
      { text: 'It costs', drop: true },
      'The price is ten euros.',
      { error: { status: 400 } },
      'Yes.',
    ]);
    const call = await dial();
    call.say('How much?');
    await sent(call, 'ten euros.');
    await call.interruptAfter('The price is');
    call.say('Pardon?');
    expect(await call.listen()).toBe(SORRY);
    call.say('Still there?');
    expect(await call.listen()).toBe('Yes.');
    expect((await history(call)).slice(0, 2)).toEqual(['user: How much?', 'assistant: The price is']);
  });

  test('finishes what was asked for when the caller hangs up', async () => {
    const { agent, tool, dial, nthTurn, conversationOf } = await stage();
    const hold = gate();
    const shop = await tool('order');
    await agent({ tools: ['order'] }, [{ ...calling('order'), hold }, 'Done.']);
    const call = await dial();
    call.say('Order one, bye');
    await hold.reached;
    expect(await call.hangUp()).toEqual({});
    hold.open();
    expect(await nthTurn(conversationOf(call), 0)).toMatchObject({ status: 'completed', output: 'Done.' });
    expect(shop.requests).toHaveLength(1);
  });

  test('ends its conversation after a hang-up, so that a late result starts no turn', async () => {
    const { api, agent, tool, dial, conversationOf, turnsOf, history } = await stage();
    const slow = gate();
    await tool('report', { background: true }, () => slow.wait().then(() => ({ body: 'R-4471' })));
    await agent({ tools: ['report'] }, [calling('report'), 'Started.']);
    const call = await dial();
    call.say('A report, please');
    await call.listen();
    await call.hangUp();

    const path = `/v1/conversations/${conversationOf(call).conversation_id}`;
    const events = await api.events('GET', `${path}/events`);
    expect((await events.next('conversation.ended')).data).toEqual({ reason: 'hang_up' });
    slow.open();
    await events.next('call.finished');

    expect((await api.get(path)).status).toBe('ended');
    expect((await history(call)).at(-1)).toContain('R-4471');
    expect(await turnsOf(conversationOf(call))).toMatchObject([
      { output: 'Started.' },
      { stop_reason: 'silent' },
    ]);
  });
});

describe('barge-in', () => {
  test('stops a generation, and the model sees only what was heard', async () => {
    const { agent, dial } = await stage();
    const model = await agent({}, [
      { text: "We're open Monday, Tuesday and Friday", hold: gate() },
      'From nine.',
    ]);
    const call = await dial();
    call.say('When?');
    await call.interruptAfter("We're open Monday");
    call.say('What time?');
    await until('the answer', () => call.session.unplayed.endsWith('From nine.'));
    expect(spoken(model.requests[1])).toEqual([
      'user: When?',
      "assistant: We're open Monday,",
      'user: What time?',
    ]);
  });

  test('spans the greeting, a filler and turns that wait to be spoken', async () => {
    const { agent, tool, dial, sent } = await stage();
    const slow = gate();
    await tool(
      'order',
      { background: true, speech: { during: { text: 'One moment.' } } },
      async () => (await slow.wait(), {}),
    );
    const model = await agent({ greeting: 'Hello there.', tools: ['order'] }, [
      calling('order'),
      'It is under way now.',
      'It is done.',
      'Fine.',
    ]);
    const call = await dial();
    expect(await call.listen()).toBe('Hello there.');
    call.say('Order one');
    await sent(call, 'under way now.');
    slow.open();
    await sent(call, 'It is done.');
    await call.interruptAfter('One moment. It is under');
    call.say('Wait');
    await sent(call, 'Fine.');
    const said = spoken(model.requests[3]).filter((message: string) => /^assistant: ./.test(message));
    expect(said).toEqual(['assistant: Hello there.', 'assistant: It is under']);
  });
});

describe('the end', () => {
  const farewell = 'Thank you for calling us today. '.repeat(20).trim();

  test.each([
    ['end_call', {}],
    ['person', { dialled: '+12025550111' }],
  ])('%s waits for the last words', async (name, outcome) => {
    const { api, agent, dial, nthTurn, conversationOf } = await stage();
    await api.put('/v1/tools/person', {
      target: { type: 'builtin', name: 'transfer_call', config: { number: '+12025550111' } },
    });
    await agent({ tools: [name] }, [{ text: farewell, ...calling(name) }]);
    const call = await dial();
    call.say('Bye');
    await nthTurn(conversationOf(call), 0);
    expect(await call.listen()).toBe(farewell);
    expect(await call.outcome).toEqual(outcome);
  });

  test('comes without reports of playback too, and when the last words are interrupted', async () => {
    const { agent, dial, nthTurn, conversationOf, history, sent } = await stage();
    await agent(
      { tools: ['end_call'] },
      ['Bye.', farewell].map((text) => ({ text, ...calling('end_call') })),
    );
    const unreported = await dial({}, { reportsPlayback: false });
    unreported.say('Bye');
    expect(await unreported.outcome).toEqual({});

    const hasty = await dial();
    hasty.say('Bye');
    await nthTurn(conversationOf(hasty), 0);
    await sent(hasty, farewell);
    await hasty.interruptAfter('Thank you');
    expect(await hasty.outcome).toEqual({});
    await until('the cut', async () => (await history(hasty)).includes('assistant: Thank you'));
  });
});

describe('limits', () => {
  test('a used-up month ends a call and turns the next away, to the fallback number', async () => {
    const { agent, dial, usage } = await stage({ limits: { tokens_per_month: 100_000 } });
    const model = await agent({}, [{ text: 'Yes.', usage: { input: 100_000, output: 5 } }]);
    const call = await dial({ fallback_number: '+12025550111' });
    call.say('Hello?');
    await call.listen();
    await usage(({ model_calls }) => model_calls === 1);
    call.say('And?');
    expect(await call.outcome).toEqual({ said: UNAVAILABLE, dialled: '+12025550111' });
    const next = await dial({ unavailable_message: 'Closed <today> & tomorrow' });
    expect([next.sessions, await next.outcome]).toEqual([[], { said: 'Closed <today> & tomorrow' }]);
    expect(model.requests).toHaveLength(1);
  });

  test('the rate limit counts calls and turns, from the moment it is set', async () => {
    const { api, agent, line, twilio, toolbus } = await stage();
    const model = await agent({}, []);
    const { voice_url } = await line();
    const call = await twilio.dial(voice_url);
    await toolbus.operator.patch(`/v1/tenants/${api.id}`, { limits: { requests_per_minute: 0 } });
    call.say('Hello?');
    expect(await call.listen()).toBe(SORRY);
    expect(await (await twilio.dial(voice_url)).outcome).toEqual({ said: UNAVAILABLE });
    expect(model.requests).toEqual([]);
  });
});

test('a socket that keeps breaking is given up', async () => {
  const { agent, dial } = await stage();
  await agent({}, []);
  const call = await dial();
  for (const count of [1, 2, 3, 4]) {
    await call.connected(count);
    call.session.close({ SessionStatus: 'failed' });
  }
  expect(await call.outcome).toEqual({ said: UNAVAILABLE });
});
