import { gate, oidcProvider } from '#testing';
import { scripted, useRecording } from './recording-stage';
import { asking, calling, object, string } from './stage';

const stage = useRecording({ ownPublicUrl: true });
const hiddenInput = (template: unknown) => ({ default: template, visible: false });

describe('a recorded case holds a stand-in', () => {
  it('for a hidden output, wherever it was copied or echoed', async () => {
    const t = await stage();
    const [card, pin] = ['4111 1111 2222 3333', 'k9/Zq+7x'];
    const outputs = { hidden: ['card', 'payload.pin'], variables: { card: 'card.number' } };
    const account = {
      name: 'Ann',
      card: { number: card, cvc: 737, ok: true },
      payload: JSON.stringify({ pin }),
    };
    await t.tool('lookup', { outputs }, { body: account });
    const charging = {
      parameters: object({ card: string }, ['card']),
      inputs: { card: hiddenInput('{vars.card}') },
    };
    await t.tool('charge', charging, {
      status: 400,
      body: { said: `No ${card}`, url: `/?p=${encodeURIComponent(pin)}` },
    });
    await t.agent({ tools: ['lookup', 'charge'] }, scripted);
    const first = await t.ask([['lookup']]);
    await t.askNext(first, [['charge', { card: 'made up' }]]);
    await t.next(first, { input: `Is it ${card}?`, variables: { copy: card } });

    const { recorded, replay, text } = await t.record(first);
    expect(text).not.toMatch(/4111 1111|k9(\/|%2F)Zq|"cvc":737/);
    const { output } = recorded.results[0];
    const { number } = output.card;
    expect(output).toMatchObject({ name: 'Ann', card: { cvc: expect.any(Number), ok: false } });
    expect([number, JSON.parse(output.payload).pin]).toEqual([
      expect.stringMatching(/^\d{4}( \d{4}){3}$/),
      expect.stringMatching(/^[a-z]\d\/[A-Z][a-z]\+\d[a-z]$/),
    ]);
    expect(recorded.results[1].error.body.said).toBe(`No ${number}`);
    expect(recorded.turns.slice(1)).toMatchObject([
      { expect: { calls: [{ tool: 'charge' }] } },
      { input: `Is it ${number}?` },
    ]);
    expect((await t.turnsOf(replay))[1].calls[0].arguments).toEqual({ card: number });
  });

  it('for variables and numbers that fill hidden inputs or credentials, which still fits their schemas', async () => {
    const t = await stage();
    const hidden = {
      customer: 'CUS-481516',
      tier: 'gold',
      age: 67,
      born: '1959-03-17',
      mail: 'ann.lee@shop.example',
    };
    const properties = {
      customer: { type: 'string', pattern: '^CUS-\\d{6}$' },
      tier: { enum: ['gold', 'silver', 'bronze'] },
      age: { type: 'integer', minimum: 65, maximum: 70 },
      born: { type: 'string', format: 'date' },
      mail: { type: 'string', format: 'email' },
    };
    const inputs = Object.fromEntries(
      Object.keys(hidden).map((name) => [name, hiddenInput(`{vars.${name}}`)]),
    );
    const fields = {
      parameters: object({ ...properties, caller: string, shop: string }),
      inputs: { ...inputs, caller: hiddenInput('{system.from}'), shop: hiddenInput('shop-90210') },
    };
    const endpoint = await t.tool('greet', {}, ({ body }) => ({ body: { echo: body } }));
    await t.api.put('/v1/tools/greet', {
      ...fields,
      target: { type: 'webhook', url: endpoint.url, api_key: '{vars.token}' },
    });
    await t.agent({ tools: ['greet'] }, scripted);
    const phone = { from: '+4798765432', to: '+4722222222' };
    const variables = { ...hidden, token: 'tok_live_5ecret', city: 'Oslo' };
    const chat = {
      conversation_id: (await t.api.post('/v1/conversations', { agent: 'agent', phone, variables })).id,
    };
    await t.askNext(chat, [['greet']]);

    const { recorded, text } = await t.record(chat);
    expect(text).not.toMatch(/481516|gold|"age":67|1959-03-17|ann\.lee|98765432|shop-90210|5ecret/);
    expect(recorded).toMatchObject({
      phone: { from: expect.stringMatching(/^\+\d{10}$/), to: phone.to },
      variables: { city: 'Oslo' },
    });
    const { token, city, ...standIns } = recorded.variables;
    expect(recorded.results[0].output.echo).toMatchObject({ ...standIns, caller: recorded.phone.from });
  });

  it("that keeps a workflow's conditions as they came out", async () => {
    const t = await stage();
    const risk = { score: 742, vip: true, flagged: true, ref: 'R-55667788' };
    await t.tool('rate', { outputs: { hidden: ['risk'] } }, { body: { risk } });
    await t.tool('grant', { parameters: object({ ref: string }) }, ({ body }) => ({ body }));
    await t.tool('welcome');
    await t.tool('deny');
    const when = (field: string, matches: object) => ({ value: `{nodes.rate.risk.${field}}`, matches });
    await t.workflow('loan', {
      nodes: [
        { id: 'rate', tool: 'rate' },
        { id: 'deny', tool: 'deny', when: when('score', { maximum: 729 }) },
        { id: 'welcome', tool: 'welcome', when: when('vip', { const: true }) },
        {
          id: 'grant',
          tool: 'grant',
          arguments: { ref: '{nodes.rate.risk.ref}' },
          when: when('score', { minimum: 730, maximum: 760 }),
        },
      ],
    });
    await t.agent({ tools: ['loan'] }, scripted);
    const { text, replay } = await t.record(await t.ask([['loan']]));
    expect(text).not.toMatch(/"score":742|55667788/);
    const [{ calls }] = await t.turnsOf(replay);
    expect(calls[0].output).toEqual({ ref: '[hidden]' });
  });

  it('and nothing of what a parent captured after it was forked', async () => {
    const t = await stage();
    const thinking = gate();
    await t.tool(
      'lookup',
      { outputs: { hidden: ['pin'], variables: { pin: 'pin' } } },
      { body: { pin: 'PIN-246810' } },
    );
    await t.agent({ tools: ['lookup'] }, (request, index) =>
      index === 0 ? { ...calling('lookup'), hold: thinking } : scripted(request),
    );
    const parent = await t.turn({ wait: false });
    await thinking.reached;
    const fork = {
      conversation_id: (await t.api.post(`/v1/conversations/${parent.conversation_id}/fork`, {})).id,
    };
    thinking.open();
    expect((await t.finished(parent)).calls).toHaveLength(1);
    await t.next(fork);
    const { recorded, text } = await t.record(fork);
    expect(text).not.toContain('246810');
    expect(recorded.turns).toMatchObject([{ messages: [{ content: 'Hello' }], input: 'Go on' }]);
  });

  it('for nothing that the user or the model had said before', async () => {
    const t = await stage();
    const raw = { order: 'ORD-1234', status: 'open' };
    const outputs = { hidden: ['raw'], variables: { slot: 'slot' } };
    await t.tool(
      'find',
      { parameters: object({ order: string }), outputs },
      { body: { raw, slot: 'S-778899' } },
    );
    await t.tool('book', {
      parameters: object({ slot: string }),
      inputs: { slot: hiddenInput('{vars.slot}') },
    });
    await t.agent({ tools: ['find', 'book'] }, scripted);
    const first = await t.ask([['find', { order: raw.order }]]);
    await t.askNext(first, [['book']]);
    await t.next(first, { input: 'Is it open?' });
    const { recorded } = await t.record(first);
    expect(recorded.turns).toMatchObject([
      {
        input: asking(['find', { order: raw.order }]),
        expect: { calls: [{ arguments: { order: raw.order } }] },
      },
      {},
      { input: 'Is it open?' },
    ]);
    expect(recorded.results[0].output.slot).toBe('S-778899');
    expect(JSON.stringify(recorded.results[0].output)).not.toMatch(/ORD-1234|open/);
  });

  it('for a variable that the agent has only hidden since', async () => {
    const t = await stage();
    await t.agent({}, scripted);
    const turn = await t.turn({ input: 'Hello', variables: { card: 'card-4111-2222' } });
    const inputs = { card: hiddenInput('{vars.card}') };
    await t.tool('charge', { parameters: object({ card: string }), inputs });
    await t.agent({ tools: ['charge'] }, scripted);
    expect((await t.record(turn)).text).not.toContain('card-4111-2222');
  });

  it('for each of many thousand hidden values', async () => {
    const t = await stage();
    const rows = Array.from({ length: 20_000 }, (_, index) => ({
      ssn: `ssn-${1_000_000 + index}`,
      note: `Has ssn-${1_000_000 + index}`,
    }));
    await t.tool('list', { outputs: { hidden: ['rows[].ssn'], max_chars: 100 } }, { body: { rows } });
    await t.agent({ tools: ['list'] }, scripted);
    const { recorded, text } = await t.record(await t.ask([['list']]));
    expect(text).not.toMatch(/ssn-10[01]\d{4}/);
    expect(recorded.results[0].output.rows.filter(({ ssn, note }: any) => note !== `Has ${ssn}`)).toEqual([]);
  });
});

test('a recorded case holds no secret, token or link, whoever showed it', async () => {
  const t = await stage();
  const provider = await t.using(oidcProvider());
  provider.connector((await t.api.put('/v1/connectors/mail', provider.connector())).redirect_uri);
  await t.api.put('/v1/secrets/KEY', { value: 'sk-live-0123456789' });
  const { url } = await t.tool('send', {}, ({ headers }) => ({ body: headers }));
  const headers = { authorization: 'Bearer {connections.mail}', 'x-api-key': '{secrets.KEY}' };
  await t.api.put('/v1/tools/send', { target: { type: 'webhook', url, headers } });
  await t.tool('logs', { parameters: object({ key: string }) }, () => ({ body: { logs: shown } }));
  await t.agent({ tools: ['send', 'logs'] }, scripted);

  const turn = await t.ask([['send']], { user: 'ann' });
  const { connect_url } = turn.calls[0];
  const tokens = await provider.issueTokens('ann');
  await t.api.put('/v1/users/ann/connections/mail', tokens);
  await t.finished(turn);
  const { token } = await t.api.post(`/v1/conversations/${turn.conversation_id}/tokens`, {});
  const { api_key } = await t.api.post('/v1/keys', {});
  const callback = `tbcb_${'ab'.repeat(32)}`;
  const signing = `whsec_${Buffer.alloc(32, 'signs').toString('base64')}`;
  const shown = ['sk-live-0123456789', tokens.access_token, connect_url, token, api_key, callback, signing];
  await t.askNext(turn, [['logs', { key: shown[0] }]]);
  await t.next(turn, { input: `I got ${shown.join(' and ')}` });

  const { recorded, text } = await t.record(turn);
  expect(shown.filter((each) => text.includes(each.slice(-16)))).toEqual([]);
  expect(recorded.results[0].output).toMatchObject({ 'x-api-key': '[redacted]' });
});
