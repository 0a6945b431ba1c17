import { type FakeCollector, fakeCollector, fakeEndpoint, type EndpointAnswer, until } from '#testing';
import { calling, contents, useToolbus } from '../agents/stage';

let collector: FakeCollector;
const stage = useToolbus(async () => {
  collector = await fakeCollector();
  const env = { ...collector.env, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: 'true' };
  return { env: { ...env, TOOLBUS_SWEEP_MS: '150' }, ownPublicUrl: true };
});
afterAll(() => collector.stop());

const MUST_CONNECT = 'the user must connect their "mail" account';
const secretOf = (link: string) => link.slice(-20);

/** The connectors `mail` and `drive`, and the tool `send`, which needs `mail`. */
async function office(fields: object = {}) {
  const t = await stage();
  for (const name of ['mail', 'drive']) await t.api.put(`/v1/connectors/${name}`, { type: 'key' });
  const connectedTool = async (
    name: string,
    connectors: string[],
    more: object = {},
    answer?: EndpointAnswer,
  ) => {
    const endpoint = await t.using(fakeEndpoint(answer));
    const headers = Object.fromEntries(connectors.map((each) => [`x-${each}`, `{connections.${each}}`]));
    await t.api.put(`/v1/tools/${name}`, {
      target: { type: 'webhook', url: endpoint.url, headers },
      ...more,
    });
    return endpoint;
  };
  const send = await connectedTool('send', ['mail'], fields);
  return {
    ...t,
    connectedTool,
    tokensSent: () => send.requests.map(({ headers }) => headers['x-mail']),
    connect: (name = 'mail', user = 'ann') =>
      t.api.put(`/v1/users/${user}/connections/${name}`, { access_token: `${name}-of-${user}` }),
    follow: ({ conversation_id }: any) => t.api.events('GET', `/v1/conversations/${conversation_id}/events`),
    runWith: (id: string, status: string) =>
      until(`the run to be ${status}`, async () => {
        const run = await t.api.get(`/v1/workflow-runs/${id}`);
        return run.status === status && run;
      }),
  };
}

test('a turn waits for its own user to connect, and then goes on by itself', async () => {
  const t = await office();
  await t.agent({ tools: ['send'] }, [calling('send'), 'Sent.']);
  const turn = await t.turn({ user: 'ann' });
  const events = await t.follow(turn);

  const waiting = {
    status: 'awaiting_connection',
    connector: 'mail',
    connect_url: expect.stringContaining('http'),
  };
  expect(turn).toMatchObject({ status: 'waiting', calls: [waiting] });
  expect((await events.next('call.awaiting_connection')).data).toMatchObject({
    id: turn.calls[0].id,
    ...waiting,
  });
  await t.connect('mail', 'bob');
  await t.connect();

  const { data: finished } = await events.next('turn.finished');
  events.close();
  expect([finished.output, t.tokensSent()]).toEqual(['Sent.', ['mail-of-ann']]);
  expect(finished.calls[0]).not.toHaveProperty('connect_url');
  expect(events.events.filter(({ event }) => event === 'call.awaiting_connection')).toHaveLength(1);
});

test('an approval comes first, and then one connector after another', async () => {
  const t = await office();
  const copy = await t.connectedTool('copy', ['drive', 'mail'], { approval: true });
  await t.agent({ tools: ['copy'] }, [calling('copy'), 'Copied.']);
  const turn = await t.turn({ user: 'ann' });
  const events = await t.follow(turn);

  await t.api.post(`/v1/calls/${(await events.next('call.awaiting_approval')).data.id}/approve`);
  const asked: string[] = [];
  while (asked.length < 2) {
    asked.push((await events.next('call.awaiting_connection')).data.connector);
    expect([(await t.api.get(`/v1/turns/${turn.id}`)).status, copy.requests]).toEqual(['waiting', []]);
    await t.connect(asked.at(-1));
  }
  events.close();
  expect([(await t.finished(turn)).output, asked.sort()]).toEqual(['Copied.', ['drive', 'mail']]);
});

test('a wait whose update was lost is found, also if the call was waiting before', async () => {
  const t = await office({ approval: true });
  await t.agent({ tools: ['send'] }, [calling('send')]);
  const turn = await t.turn({ user: 'ann' });
  const snapshot = 'SELECT state FROM orchestrator.conversations WHERE id = $1';
  const [{ state }] = await t.toolbus.sql(snapshot, [turn.conversation_id]);
  await t.api.post(`/v1/calls/${turn.calls[0].id}/approve`);
  const announcements = () =>
    t.toolbus.sql(
      `SELECT FROM orchestrator.events WHERE conversation_id = $1 AND strpos(event, '"call.awaiting_connection"') > 0`,
      [turn.conversation_id],
    );
  await until('the wait', async () => (await announcements()).length === 1);

  // Puts the call back to how the conversation knew it before the approval.
  await t.toolbus.sql(
    `UPDATE orchestrator.conversations SET revision = revision + 1,
       state = replace(state, substring(state FROM $2), substring($3 FROM $2)) WHERE id = $1`,
    [turn.conversation_id, '"revision":\\d+.*?"wait":\\{[^}]*\\}', state],
  );

  await until('the wait to be found again', async () => (await announcements()).length === 2);
  expect((await t.api.get(`/v1/turns/${turn.id}`)).calls[0].status).toBe('awaiting_connection');
});

test('a call waits again if the connection is removed between its attempts', async () => {
  const t = await office();
  const flaky = await t.connectedTool('flaky', ['mail'], { idempotent: true }, async () => {
    if (flaky.requests.length > 1) return {};
    await t.api.delete('/v1/users/ann/connections/mail');
    return { status: 503 };
  });
  await t.agent({ tools: ['flaky'] }, [calling('flaky'), 'Done.']);
  const turn = await t.turn({ user: 'ann' });
  const events = await t.follow(turn);

  for (const attempts of [0, 1]) {
    expect((await events.next('call.awaiting_connection')).data.attempts).toHaveLength(attempts);
    await t.connect();
  }
  events.close();
  expect([(await t.finished(turn)).output, flaky.requests.length]).toEqual(['Done.', 2]);
});

test('a waiting turn gives way to a new one and to a fork, whose models learn which account but no link', async () => {
  const t = await office();
  const model = await t.agent({ tools: ['send'] }, [
    calling('send'),
    'Connect.',
    'Connect.',
    'Sent.',
    'Yes.',
  ]);
  const turn = await t.turn({ user: 'ann' });
  const fork = {
    conversation_id: (await t.api.post(`/v1/conversations/${turn.conversation_id}/fork`, {})).id,
  };
  await t.next(fork);
  const next = await t.next(turn);
  for (const { messages } of model.requests.slice(1))
    expect(contents(messages)).toContainEqual(expect.stringContaining(MUST_CONNECT));
  expect((await t.finished(turn)).stop_reason).toBe('interrupted');

  await t.connect();

  expect((await t.nthTurn(turn, 2)).output).toBe('Sent.');
  await t.next(fork);
  expect(contents(model.requests[4].messages)).toContainEqual(expect.stringContaining('"send" has finished'));
  expect(t.tokensSent()).toEqual(['mail-of-ann']);
  await until('the spans', () => collector.trace(next.trace_id).some(({ name }) => name === 'chat fake'));
  expect(JSON.stringify(model.requests) + collector.text()).not.toContain(
    secretOf(turn.calls[0].connect_url),
  );
});

test.each(['cancel', 'delete'])('after a %s, connecting sends nothing', async (how) => {
  const t = await office();
  await t.agent({ tools: ['send'] }, [calling('send'), calling('send'), 'Sent.']);
  const [stopped, kept] = [await t.turn({ user: 'ann' }), await t.turn({ user: 'ann' })];
  if (how === 'delete') await t.api.delete(`/v1/conversations/${stopped.conversation_id}`);
  else {
    const cancelled = await t.api.post(`/v1/turns/${stopped.id}/cancel`);
    expect(cancelled).toMatchObject({ status: 'cancelled', calls: [{ status: 'cancelled' }] });
    expect(cancelled.calls[0]).not.toHaveProperty('connect_url');
  }
  await t.connect();
  expect([(await t.finished(kept)).output, t.tokensSent()]).toEqual(['Sent.', ['mail-of-ann']]);
});

test('a background call announces its wait, and its result starts a turn', async () => {
  const t = await office({ background: true });
  await t.agent({ tools: ['send'] }, [calling('send'), 'Started.', 'Sent.']);
  const turn = await t.turn({ user: 'ann' });
  const events = await t.follow(turn);
  await events.next('call.awaiting_connection');
  events.close();
  await t.connect();
  expect([turn.output, (await t.nthTurn(turn, 1)).output]).toEqual(['Started.', 'Sent.']);
});

test('an on_start call that waits lets the first turn go on, whose model is told', async () => {
  const t = await office();
  const model = await t.agent({ on_start: ['send'] }, ['Please connect.', 'Loaded.']);
  const turn = await t.turn({ user: 'ann' });
  expect(contents(model.requests[0].messages).join()).toContain(MUST_CONNECT);
  await t.connect();
  expect([turn.output, (await t.nthTurn(turn, 2)).output]).toEqual(['Please connect.', 'Loaded.']);
});

test('with no user, the call fails and the model goes on', async () => {
  const t = await office();
  await t.agent({ tools: ['send'] }, [calling('send'), 'I cannot.']);
  expect(await t.turn()).toMatchObject({ output: 'I cannot.', calls: [{ error: { code: 'missing_user' } }] });
});

test('a run awaits approval while any node does, then its connection, and then goes on', async () => {
  const t = await office();
  await t.tool('refund', { approval: true });
  const nodes = ['send', 'refund'].map((tool) => ({ id: tool, tool }));
  await t.api.put('/v1/workflows/flow', { nodes });
  const run = await t.api.post('/v1/workflow-runs', { workflow: 'flow', user: 'ann' });
  expect([run.status, run.nodes.send.status]).toEqual(['awaiting_approval', 'awaiting_connection']);

  await t.api.post(`/v1/calls/${run.nodes.refund.call_id}/approve`);
  await t.runWith(run.id, 'awaiting_connection');
  await t.connect();

  await t.runWith(run.id, 'succeeded');
  expect(t.tokensSent()).toEqual(['mail-of-ann']);
});

test('a wait deep inside nested work reaches the turn, beside an approval', async () => {
  const t = await office();
  await t.tool('refund', { approval: true });
  await t.api.put('/v1/tools/run_flow', { mode: 'dry_run' });
  const model = await t.agent({ tools: ['run_flow'] }, [
    calling('run_flow'),
    calling('send'),
    'Waiting.',
    'Sent.',
    'All done.',
  ]);
  await t.api.put('/v1/agents/mailer', { model: 'fake', tools: ['send'] });
  const nodes = [
    { id: 'refund', tool: 'refund' },
    { id: 'mail', agent: 'mailer', prompt: 'Send it' },
  ];
  await t.api.put('/v1/workflows/flow', { nodes });
  await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });

  const turn = await t.turn({ user: 'ann' });
  expect(turn).toMatchObject({
    status: 'waiting',
    calls: [
      { pending_approvals: [{ tool: 'refund' }], pending_connections: [{ tool: 'send', user: 'ann' }] },
    ],
  });
  const [{ pending_approvals, pending_connections }] = turn.calls;
  const events = await t.follow(turn);
  expect((await events.next('call.awaiting_connection')).data.connect_url).toBe(
    pending_connections[0].connect_url,
  );
  events.close();
  await t.next(turn);
  expect(contents(model.requests[2].messages).join()).toContain(`approval and a connection: ${MUST_CONNECT}`);

  await t.api.post(`/v1/calls/${pending_approvals[0].id}/approve`);
  await t.connect();

  expect([(await t.nthTurn(turn, 2)).output, t.tokensSent()]).toEqual(['All done.', ['mail-of-ann']]);
  expect(JSON.stringify(model.requests)).not.toContain(secretOf(pending_connections[0].connect_url));
});

test('a conversation whose nested work waits is not written to while the executor checks on that', async () => {
  const t = await office();
  await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'send', tool: 'send' }] });
  await t.api.put('/v1/tools/run_flow', { target: { type: 'workflow', name: 'flow' } });
  await t.agent({ tools: ['run_flow'] }, [calling('run_flow')]);
  const turn = await t.turn({ user: 'ann' });
  const row = async (table: string, id: string) =>
    (await t.toolbus.sql(`SELECT * FROM ${table} WHERE id = $1`, [id]))[0];
  const conversation = () => row('orchestrator.conversations', turn.conversation_id);
  const before = await conversation();

  const { revision } = await row('executor.calls', turn.calls[0].id);
  await t.toolbus.sql('UPDATE executor.calls SET due_at = now() WHERE id = $1', [turn.calls[0].id]);
  await until('a check', async () => (await row('executor.calls', turn.calls[0].id)).revision > revision);
  const sweeps = new Set<number>();
  await until('two sweeps', async () => sweeps.add(Number((await conversation()).sweep_at)).size > 2);

  expect((await conversation()).revision).toBe(before.revision);
});

test('a completion does not wait: its model says what to connect, and the call runs later', async () => {
  const t = await office();
  const model = await t.agent({ tools: ['send'] }, [calling('send'), calling('send'), 'Please connect.']);
  const messages = [{ role: 'user', content: 'Send it' }];
  const { choices } = await t.api.post('/openai/v1/chat/completions', {
    model: 'agent',
    user: 'ann',
    messages,
  });

  const results = contents(model.requests[2].messages).filter((text) => text.startsWith('tool:'));
  expect(results).toEqual(Array(2).fill(expect.stringContaining(MUST_CONNECT)));
  expect(choices[0].message.content).toBe('Please connect.');
  await t.connect();
  await until('the call', async () => (await t.api.get('/v1/calls?status=succeeded')).data.length > 0);
  expect([t.tokensSent(), (await t.api.get('/v1/calls')).data.length]).toEqual([['mail-of-ann'], 1]);
});
