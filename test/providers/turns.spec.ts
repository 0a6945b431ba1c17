import { fakeEndpoint } from '#testing';
import { object, string, useToolbus } from '../e2e/agents/stage';
import { PROTOCOLS } from './events';
import { stream } from './rig';

const stage = useToolbus();

describe.each(Object.entries(PROTOCOLS))('a turn on %s', (provider, { say, call, end, cut }) => {
  const saying = (text: string) => stream(...[...text].map(say), ...end);
  const refusing = (status: number, error: object) => ({ status, body: { error } });
  /** An agent with the tool `quote`, whose model gives these replies and then repeats the last. */
  async function agentOf(replies: any[], parameters = object({ town: string })) {
    const t = await stage();
    const quote = await t.tool('quote', { parameters });
    let count = 0;
    const next = (request) => {
      const reply = replies[count++] ?? replies.at(-1);
      return typeof reply === 'function' ? reply(request) : reply;
    };
    const model = await t.using(fakeEndpoint(next));
    await t.api.put('/v1/models/m', {
      provider,
      model: 'claude-haiku-4-5',
      base_url: model.url,
      repair: true,
    });
    await t.api.put('/v1/agents/agent', { model: 'm', tools: ['quote'] });
    return { t, model, ran: () => quote.requests.map(({ body }) => body) };
  }

  it('ends with its true reason, and without thinking', async () => {
    const thought = saying('<think>They want the hours.</think>We open at nine.');
    const { t } = await agentOf([stream(say('Your total is 1'), ...cut), thought, saying('')]);
    expect(await t.turn()).toMatchObject({ output: 'Your total is 1', stop_reason: 'length' });
    expect(await t.turn()).toMatchObject({ output: 'We open at nine.', stop_reason: 'answer' });
    expect((await t.turn()).error.code).toBe('model_empty');
  });

  it('runs a written call once, and not one that is quoted', async () => {
    const written = '{"name":"quote","arguments":{"town":"Bern"}}';
    const { t, ran } = await agentOf([saying(written), saying(`I sent ${written}`)]);
    expect([(await t.turn()).output, ran()]).toEqual([`I sent ${written}`, [{ town: 'Bern' }]]);
  });

  it('maps an alias back, and then repairs the arguments', async () => {
    const parameters = object({ 'filter[id]': { type: 'integer' }, skus: { type: 'array', items: string } });
    const slip = ({ text }) =>
      stream(
        call('quote', JSON.stringify({ [/filter_id_\w+/.exec(text)![0]]: '2', skus: '["A1"]' })),
        ...end,
      );
    const { t, ran } = await agentOf([slip, saying('Done.')], parameters);
    expect([(await t.turn()).output, ran()]).toEqual(['Done.', [{ 'filter[id]': 2, skus: ['A1'] }]]);
  });

  it('goes on after an outage, an error inside a stream and a rejected call', async () => {
    const { t, model } = await agentOf([
      refusing(529, { type: 'overloaded_error' }),
      stream({ error: { type: 'service_unavailable_error' } }),
      refusing(400, { code: 'tool_use_failed', message: 'The town is missing' }),
      saying('Done.'),
    ]);
    expect((await t.turn()).output).toBe('Done.');
    expect(model.requests.at(-1)!.text).toContain('The town is missing');
  });

  it('honours a stop text at the OpenAI API', async () => {
    const { t } = await agentOf([saying('So END more')]);
    const request = { model: 'agent', messages: [{ role: 'user', content: 'Hi' }], stop: 'END' };
    expect((await t.api.post('/openai/v1/chat/completions', request)).choices).toMatchObject([
      { message: { content: 'So ' }, finish_reason: 'stop' },
    ]);
  });
});
