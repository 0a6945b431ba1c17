import { Client } from 'pg';
import { until } from '#testing';
import { calling } from '../agents/stage';
import { useFileStore } from './store-stage';

const newStage = useFileStore({ env: { TOOLBUS_SWEEP_MS: '100' } });
const base64 = (text: string) => Buffer.from(text).toString('base64');
const inline = (text: string) => ({ type: 'file', media_type: 'image/png', data: base64(text) });
const showing = (text: string) => ({
  role: 'user',
  content: [{ type: 'image_url', image_url: { url: `data:image/png;base64,${base64(text)}` } }],
});

async function stage(script: any = () => 'Seen.') {
  const t = await newStage();
  const model = await t.agent({}, script, { accepts: ['image/*'] });
  const ids = async (path: string): Promise<string[]> =>
    (await t.api.get(path)).data.map(({ id }: any) => id).sort();
  return {
    ...t,
    model,
    fileIds: (query = '') => ids(`/v1/files${query}`),
    chatIds: (query = '') => ids(`/v1/conversations${query}`),
    deleteChat: (id: string) => t.api.delete(`/v1/conversations/${id}`),
    complete: (messages: object[], fields = {}, headers = {}, client: Pick<typeof t.api, 'post'> = t.api) =>
      client.post('/openai/v1/chat/completions', { model: 'agent', messages, ...fields }, headers),
  };
}

test('inline files go with their conversation, whether that was new or not', async () => {
  const t = await stage();
  const turn = await t.turn({ input: [inline('first')] });
  await t.next(turn, { input: [inline('second')] });
  await t.api.post(`/v1/conversations/${turn.conversation_id}/messages`, {
    role: 'user',
    content: [inline('third')],
  });
  const other = await t.turn({ input: [inline('first')] });
  expect(await t.fileIds()).toHaveLength(4);

  await t.deleteChat(turn.conversation_id);
  expect(await t.fileIds()).toEqual(await t.fileIds(`?conversation_id=${other.conversation_id}`));
  await t.untilContents(1);
});

test('those of a refused request expire, and no others', async () => {
  const t = await stage();
  await t.turn({ input: [inline('accepted')] });
  await t.complete([showing('resent')]);
  const accepted = await t.fileIds();
  const refusals = [
    await t.api.send('POST', '/v1/turns', { agent: 'missing', input: [inline('refused')] }),
    await t.api.send('POST', '/openai/v1/chat/completions', {
      model: 'missing',
      messages: [showing('resent'), showing('refused')],
    }),
  ];
  expect(refusals.map(({ status }) => status)).toEqual([404, 404]);
  expect(await t.fileIds()).toHaveLength(4);

  await t.update('files', `unheld_since = unheld_since - interval '11 minutes'`);
  await t.untilContents(2);
  expect(await t.fileIds()).toEqual(accepted);
});

describe('in the history of an OpenAI chat', () => {
  test('each is stored once, and goes with the last request that sent it', async () => {
    const t = await stage();
    const messages: object[] = [];
    for (const picture of ['a', 'b', 'a', 'c', 'd']) {
      messages.push(showing(picture));
      messages.push((await t.complete(messages, { user: 'ann' })).choices[0].message);
    }
    expect(await t.api.get('/v1/usage/files')).toMatchObject({ files: 4, bytes: 4 });
    expect(JSON.stringify(t.model.requests.at(-1)).match(/data:image\/png/g)).toHaveLength(5);

    const [last, ...earlier] = (await t.api.get('/v1/conversations')).data;
    for (const { id } of earlier) await t.deleteChat(id);
    expect(await t.fileIds()).toHaveLength(4);
    await t.deleteChat(last.id);
    await t.untilContents(0);
  });

  test('no user or key shares one with another', async () => {
    const t = await stage();
    const otherKey = t.toolbus.client((await t.api.post('/v1/keys', { scopes: ['run'] })).api_key);
    for (const user of ['ann', 'bob', undefined]) await t.complete([showing('same')], { user });
    await t.complete([showing('same')], {}, {}, otherKey);
    expect(await t.fileIds()).toHaveLength(4);

    await t.deleteChat((await t.chatIds('?user=ann'))[0]!);
    expect([await t.fileIds('?user=ann'), await t.fileIds('?user=bob')]).toEqual([[], [expect.any(String)]]);
  });

  test('a request that is repeated or continued has one effect', async () => {
    const t = await stage([calling('pick'), 'Picked.']);
    const fields = { user: 'ann', tools: [{ type: 'function', function: { name: 'pick' } }] };
    const once = { 'idempotency-key': 'once' };
    const first = await t.complete([showing('a')], fields, once);
    expect(await t.complete([showing('a')], fields, once)).toEqual(first);
    const { message } = first.choices[0];
    const result = { role: 'tool', tool_call_id: message.tool_calls[0].id, content: 'Left' };
    const continued = await t.complete([showing('a'), message, result], fields);

    expect(continued.choices[0].message.content).toBe('Picked.');
    expect(t.model.requests).toHaveLength(2);
    expect(await t.fileIds()).toHaveLength(1);
  });

  test('one is stored again if its last holder goes while the next request is on its way', async () => {
    const t = await stage();
    await t.complete([showing('a')]);
    const [earlier] = await t.chatIds();
    const locker = new Client(t.toolbus.databaseUrl);
    await locker.connect();
    await t.using(Promise.resolve({ stop: () => locker.end() }));
    // The request waits for the lock on its second picture, after it has found its first.
    await t.complete([showing('b')]);
    const [second] = (await t.api.get('/v1/files')).data;
    await locker.query('BEGIN');
    await locker.query('SELECT FROM orchestrator.files WHERE id = $1 FOR UPDATE', [second.id]);
    const touched = `SELECT FROM orchestrator.files WHERE tenant_id = $1 AND unheld_since > $2`;
    const [{ now }] = await t.toolbus.sql('SELECT now()::text');
    const completing = t.complete([showing('a'), showing('b')]);
    await until(
      'the first to be found',
      async () => (await t.toolbus.sql(touched, [t.api.id, now])).length > 0,
    );
    await t.deleteChat(earlier!);
    expect(await t.fileIds()).toEqual([second.id]);
    await locker.query('COMMIT');

    expect((await completing).choices[0].message.content).toBe('Seen.');
    expect(await t.fileIds()).toHaveLength(2);
  });
});
