import { PROTOCOLS } from './events';
import { answered, assistant, modelRig, refusing, stock, stream, user } from './rig';

const MARK = { type: 'ephemeral' };
const dotted = { name: 'crm.find', parameters: { type: 'object', properties: { 'filter[id]': {} } } };
const marksIn = ({ text }) => text.split('"cache_control"').length - 1;

describe.each(Object.entries(PROTOCOLS))('a request to %s', (provider, { end }) => {
  const ask = modelRig(provider);

  it('begins with the bytes of the one before, also when no tool may be called', async () => {
    const model = { options: { cache_control: null } };
    const fields = () => ({
      host: 'loopback.openai.com',
      model,
      system: 'Be brief',
      tools: structuredClone([dotted, stock]),
    });
    const messages = [...answered({ calls: [dotted, stock] }), assistant('Found.'), user('The last words')];
    const before = (await ask(stream(...end), { ...fields(), messages })).sent.text;
    const later = {
      ...fields(),
      messages: [...messages, assistant('Yes'), user('And?')],
      toolChoice: 'none',
    };
    const prefix = before.slice(0, before.indexOf('The last words'));
    expect((await ask(stream(...end), later)).sent.text.slice(0, prefix.length)).toBe(prefix);
    expect(prefix).toMatch(/"tools":.*Be brief.*Found/);
  });
});

describe("Claude's cache marks", () => {
  const ask = modelRig('anthropic');
  const ok = stream(...PROTOCOLS.anthropic.end);
  const fields = { system: 'Be brief', tools: [dotted, stock], messages: answered({ calls: [stock] }) };
  const manyCalls = answered({ calls: Array(30).fill(stock) });

  it('are on the tools, the system text and the newest message', async () => {
    const { sent } = await ask(ok, fields);
    const { tools, system, messages } = sent.body;
    const marked = [tools[1], system[0], messages[2].content[0]];
    expect([marksIn(sent), ...marked.map((each) => each.cache_control)]).toEqual([3, MARK, MARK, MARK]);
  });

  it('also stay where the last request ended, if many calls have put that out of reach', async () => {
    const { sent } = await ask(ok, { ...fields, messages: manyCalls });
    expect([marksIn(sent), sent.body.messages[0].content[0].cache_control]).toEqual([4, MARK]);
  });

  it('follow a mark in the options, which takes one of the four', async () => {
    const cache_control = { ...MARK, ttl: '1h' };
    const { sent } = await ask(ok, { ...fields, messages: manyCalls, model: { options: { cache_control } } });
    expect(marksIn(sent)).toBe(4);
    expect(sent.body).toMatchObject({ cache_control, system: [{ cache_control }] });
  });

  it('are left out if the options say so, or the server refuses them', async () => {
    const off = await ask(ok, { ...fields, model: { options: { cache_control: null } } });
    expect([marksIn(off.sent), off.sent.body.system]).toEqual([0, 'Be brief']);
    for (const message of ['cache_control: Extra inputs are not permitted', 'system: must be a string']) {
      const { reply, requests } = await ask(refusing(/cache_control/, message, ok), fields);
      expect([Boolean(reply), requests.map(marksIn)]).toEqual([true, [3, 0]]);
    }
  });
});

describe('cache marks in Chat Completions', () => {
  const ask = modelRig('openai-compatible');
  const ok = stream(...PROTOCOLS['openai-compatible'].end);
  const fields = { model: { model: 'anthropic/claude-haiku-4.5' }, system: 'Be brief' };

  it.each(['loopback.openrouter.ai', 'model.test'])('go only to Claude at %s', async (host) => {
    const { messages } = (await ask(ok, { ...fields, host })).sent.body;
    expect(messages.map(({ content }) => content)).toEqual(
      ['Be brief', 'Hi'].map((text) => [{ type: 'text', text, cache_control: MARK }]),
    );
    expect(marksIn((await ask(ok, { ...fields, host, model: {} })).sent)).toBe(0);
  });

  it.each(['messages[0].content must be a string', 'cannot unmarshal array into field messages.content'])(
    'are left out after "%s"',
    async (message) => {
      const { reply, requests } = await ask(refusing(/cache_control/, message, ok), fields);
      expect([Boolean(reply), requests.map(marksIn)]).toEqual([true, [2, 0]]);
    },
  );
});

describe('the cache mark in the Responses API', () => {
  const ask = modelRig('openai');
  const ok = stream(...PROTOCOLS.openai.end);

  it('goes only to Claude, and is left out if the server refuses it', async () => {
    const answer = refusing(/cache_control/, "Unknown parameter: 'cache_control'.", ok);
    const { requests } = await ask(answer, { model: { model: 'claude-haiku-4-5' } });
    expect(requests.map(({ body }) => body.cache_control)).toEqual([MARK, undefined]);
    expect(marksIn((await ask(ok)).sent)).toBe(0);
  });
});
