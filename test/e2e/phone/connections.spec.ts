import { until } from '#testing';
import { calling } from '../agents/stage';
import { usePhone } from './line';

const begin = usePhone();
const [STILL, APPROVAL] = ['Merci.', 'Il faut un accord.'];

/** `inbox` needs the connection `mail`. The tool `digest` runs it in a workflow, once for all users. */
async function stage(called: string) {
  const staged = await begin();
  const { api, tool, agent } = staged;
  await api.put('/v1/connectors/mail', { type: 'key' });
  const inbox = await tool('inbox', {}, { body: 'MAIL-OF-ANN' });
  await api.put('/v1/tools/inbox', {
    target: { type: 'webhook', url: inbox.url, api_key: '{connections.mail}' },
  });
  await api.put('/v1/workflows/flow', { nodes: [{ id: 'read', tool: 'inbox' }] });
  await api.put('/v1/tools/digest', { target: { type: 'workflow', name: 'flow' }, once: { key: 'daily' } });
  const model = await agent({ tools: [called] }, [calling(called), 'That is all.']);
  return { ...staged, inbox, model };
}

test('a caller is no user, even one whose number has a connection', async () => {
  const { api, dial, sent, inbox } = await stage('inbox');
  const call = await dial();
  await api.put(`/v1/users/${encodeURIComponent(call.form.From)}/connections/mail`, {
    access_token: 'hunter-22',
  });
  call.say('Any mail?');
  await sent(call, 'That is all.');
  expect((await api.get('/v1/calls')).data).toMatchObject([{ error: { code: 'missing_user' } }]);
  expect(inbox.requests).toEqual([]);
});

test("a caller holds while a repeat awaits another user's connection, and learns nothing of that user", async () => {
  const { api, dial, sent, inbox, model, turnsOf, conversationOf } = await stage('digest');
  const first = await api.post('/v1/calls', { tool: 'digest', user: 'ann' });
  const call = await dial({
    hold_after_ms: 100,
    hold_repeat_ms: 100,
    hold_repeat_message: STILL,
    approval_message: APPROVAL,
  });
  call.say('The digest');
  await until('the wait', async () => (await turnsOf(conversationOf(call))).at(-1)?.status === 'waiting');
  const heard: string[] = [];
  const hear = async (words: string) => {
    do heard.push(await call.listen());
    while (!heard.at(-1)!.includes(words));
  };
  await hear(STILL);
  call.session.close({ SessionStatus: 'failed' });
  await call.connected(2);
  await hear(STILL);

  await api.put('/v1/users/ann/connections/mail', { access_token: 'hunter-22' });
  await sent(call, 'That is all.');
  const [turn] = (await turnsOf(conversationOf(call))).slice(-1);
  expect(turn.calls).toMatchObject([{ repeat_of: first.id, status: 'succeeded' }]);
  expect(inbox.requests).toHaveLength(1);
  expect(JSON.stringify([heard, model.requests, turn])).not.toMatch(/accord|\/connect\/|MAIL-OF-ANN|"ann"/);
});
