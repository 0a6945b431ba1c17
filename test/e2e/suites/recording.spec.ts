import { gate, until } from '#testing';
import { scripted, useRecording } from './recording-stage';
import { asking, calling, lastMessage, object, string } from './stage';

const stage = useRecording();
const parameters = object({ id: string, note: string });
const echo = ({ body }: any) => ({ body: { got: body } });
const toolsOf = ({ turns }: any) => turns.map((turn: any) => turn.expect?.calls.map(({ tool }: any) => tool));

describe('a recorded case', () => {
  it("holds the conversation's inputs, variables and results, and expects its calls", async () => {
    const t = await stage();
    const inputs = { note: { default: 'none' } };
    const refund = await t.tool(
      'refund',
      { parameters, inputs, outputs: { variables: { last: 'got.id' } } },
      echo,
    );
    await t.agent({ tools: ['refund'], variables: { shop: 'Oslo' } }, scripted);
    const first = await t.ask([['refund', { id: 'A-1' }]], {
      user: 'ann',
      variables: { last: 'none', tier: 1 },
    });
    await t.api.post(`/v1/conversations/${first.conversation_id}/messages`, {
      role: 'system',
      content: 'Be {brief}',
    });
    await t.next(first, { input: 'Thanks', variables: { tier: 2 } });

    const { recorded } = await t.record(first);
    const call = { tool: 'refund', arguments: { id: 'A-1' } };
    expect(recorded).toEqual({
      name: expect.stringMatching(/^Conversation \w{8}$/),
      user: 'ann',
      now: first.created_at,
      variables: { last: 'none', tier: 1 },
      turns: [
        { input: asking(['refund', { id: 'A-1' }]), expect: { calls: [call] } },
        {
          messages: [{ role: 'system', content: 'Be {brief}' }],
          input: 'Thanks',
          variables: { tier: 2 },
          expect: { calls: [] },
        },
      ],
      results: [{ ...call, output: { got: { id: 'A-1', note: 'none' } } }],
      recorded_from: first.conversation_id,
    });
    expect(refund.requests).toHaveLength(1);
    const suite = await t.api.get('/v1/suites/suite');
    expect(await t.api.put('/v1/suites/suite', suite)).toEqual(suite);

    await t.agent({ tools: ['refund'] }, () => 'No.');
    expect(await t.run()).toMatchObject({ passed: 0, failed: 1 });
  });

  it("has each turn's tool_choice and output_schema, and its replay asks the model the same", async () => {
    const t = await stage();
    await t.tool('refund', { parameters }, echo);
    const asked: unknown[] = [];
    await t.agent({ tools: ['refund'] }, ({ tool_choice, messages }: any) => {
      const wantsData = JSON.stringify(messages).includes('JSON Schema');
      asked.push([tool_choice, wantsData]);
      if (tool_choice === 'required') return { calls: [{ name: 'refund', arguments: { id: 'A-1' } }] };
      return wantsData ? '{"id":"A-1"}' : 'Done.';
    });
    const tool_choice = { type: 'function', function: { name: 'refund' } };
    const output_schema = object({ id: { ...string, description: 'Of the order. '.repeat(20) } });
    const first = await t.turn({ tool_choice, output_schema });
    const { id } = await t.api.post(`/v1/conversations/${first.conversation_id}/fork`, {
      after_turn: first.id,
    });
    const fork = { conversation_id: id };
    await t.next(fork, { input: 'Thanks' });
    await t.next(fork, { input: 'Again', tool_choice: 'required', output_schema });
    const original = asked.splice(0);

    const { recorded } = await t.record(fork);
    expect(recorded.turns.map((turn: any) => [turn.tool_choice, turn.output_schema])).toEqual([
      [tool_choice, output_schema],
      [undefined, undefined],
      ['required', output_schema],
    ]);
    expect(asked).toEqual(original);

    for (const faulty of [{ tool_choice: { type: 'function' } }, { output_schema: { type: 'thing' } }]) {
      const cases = [{ name: 'case', turns: [faulty] }];
      const { status, body } = await t.api.send('PUT', '/v1/suites/suite', { agent: 'agent', cases });
      expect([status, body.errors[0].field]).toEqual([
        400,
        expect.stringContaining(`cases[0].turns[0].${Object.keys(faulty)[0]}`),
      ]);
    }
  });

  it('keeps numbers and the order of keys exactly', async () => {
    const t = await stage();
    const text = '{"b":12345678901234567891,"2":"\\u0000"}';
    await t.tool('read', {}, { headers: { 'content-type': 'application/json' }, body: text });
    await t.agent({ tools: ['read'] }, scripted);
    expect((await t.add(await t.ask([['read']]))).text).toContain(`"output":${text}`);
  });

  it('begins with on_start and the greeting, and follows states and hand-offs', async () => {
    const t = await stage();
    await t.tool('lookup', { outputs: { variables: { who: 'who' } } }, { body: { who: 'Ann' } });
    await t.tool('book', { parameters }, echo);
    const states = [{ name: 'a', edges: [{ to: 'b', parameters }] }, { name: 'b' }];
    const opening = { on_start: ['lookup'], greeting: 'Hi {vars.who}', handoffs: ['desk'] };
    await t.agent({ ...opening, states, starting_state: 'a' }, scripted);
    await t.api.put('/v1/agents/desk', { model: 'fake', tools: ['book'] });
    const phone = { from: '+4711111111', to: '+4722222222' };
    const chat = { conversation_id: (await t.api.post('/v1/conversations', { agent: 'agent', phone })).id };
    expect(toolsOf((await t.record(chat)).recorded)).toEqual([['lookup']]);

    await t.askNext(chat, [['transition_to_b', { id: 'chosen' }]]);
    await t.askNext(chat, [['handoff_to_desk']]);
    expect((await t.askNext(chat, [['book', { id: '7' }]])).agent).toBe('desk');
    const { recorded } = await t.record(chat);
    expect(toolsOf(recorded)).toEqual([['lookup'], [], ['book']]);
    expect(recorded.phone).toEqual(phone);
    const [firstMessage] = (await t.api.get(`/v1/conversations/${chat.conversation_id}/messages`)).data;
    expect(recorded.now).toBe(firstMessage.created_at);
    expect(JSON.stringify(recorded)).not.toContain('"variables"');
  });

  it('of a fork begins with what the fork took over', async () => {
    const t = await stage();
    await t.tool('pay', { parameters }, echo);
    await t.agent({ tools: ['pay'] }, scripted);
    const fork = async ({ conversation_id }: any, body = {}) => ({
      conversation_id: (await t.api.post(`/v1/conversations/${conversation_id}/fork`, body)).id,
    });
    const first = await t.ask([['pay', { id: '1' }]], { variables: { a: 1 } });
    await t.askNext(first, [['pay', { id: 'left' }]], { variables: { a: 2 } });
    const child = await fork(first, { after_turn: first.id });
    await t.askNext(child, [['pay', { id: '2' }]]);
    const grandchild = await fork(child);
    await t.askNext(child, [['pay', { id: 'left too' }]]);
    await t.askNext(grandchild, [['pay', { id: '3' }]]);

    const { recorded, text } = await t.record(grandchild);
    expect(recorded.results.map((result: any) => result.arguments.id)).toEqual(['1', '2', '3']);
    expect(text).not.toMatch(/left|"a":2/);
    await t.api.delete(`/v1/conversations/${first.conversation_id}`);
    expect(await t.add(grandchild)).toMatchObject({
      status: 409,
      text: expect.stringContaining('forked from'),
    });
  });

  it('answers the calls inside workflows and agents, and lets those run again', async () => {
    const t = await stage();
    const stock = await t.tool('stock', { parameters }, echo);
    await t.tool('mail', { parameters }, echo);
    await t.agent({}, scripted);
    await t.api.put('/v1/agents/clerk', { model: 'fake', tools: ['mail'] });
    const note = '{system.now} in {system.conversation_id}';
    await t.workflow('inner', {
      nodes: [
        { id: 'x', tool: 'stock', arguments: { id: 'x', note } },
        { id: 'y', tool: 'stock', arguments: { id: 'y', note: `${note}!` } },
        { id: 'clerk', agent: 'clerk', prompt: '[{"name":"mail"}]', needs: ['x', 'y'] },
      ],
    });
    await t.workflow('outer', { nodes: [{ id: 'inner', tool: 'inner' }] }, { once: true });
    await t.api.put('/v1/agents/agent', { model: 'fake', tools: ['outer'] });
    const turn = await t.ask([['outer']]);
    expect((await t.askNext(turn, [['outer']])).calls[0].repeat_of).toBe(turn.calls[0].id);

    const { recorded } = await t.record(turn);
    expect(toolsOf(recorded)).toEqual([['outer'], ['outer']]);
    expect(recorded.results.map(({ output, ...call }: any) => call)).toEqual([
      { tool: 'stock', arguments: { id: 'x' } },
      { tool: 'stock', arguments: { id: 'y' } },
      { tool: 'mail' },
    ]);
    expect(stock.requests).toHaveLength(2);
  });

  it('answers a workflow itself only where running it again would end otherwise', async () => {
    const t = await stage();
    await t.tool('broken', {}, { status: 400, body: 'No' });
    await t.tool('after');
    await t.agent({}, scripted);
    await t.model('flaky', [{ error: { status: 401 } }, 'Fine']);
    await t.workflow('failing', { nodes: [{ id: 'a', tool: 'broken' }] });
    await t.workflow('asking', {
      nodes: [
        { id: 'a', model: 'flaky', prompt: 'Hi' },
        { id: 'b', tool: 'after', needs: ['a'] },
      ],
    });
    await t.api.put('/v1/agents/agent', { model: 'fake', tools: ['failing', 'asking'] });
    const { recorded } = await t.record(await t.ask([['failing'], ['asking']]));
    expect(recorded.results).toMatchObject([
      { tool: 'broken', error: {} },
      { tool: 'asking', error: {} },
    ]);
  });

  it('of an agent that is a workflow expects the nodes whose order is fixed', async () => {
    const t = await stage();
    const slow = gate();
    await t.tool('a', {}, async () => (await slow.wait(), {}));
    await t.tool('b');
    await t.tool('after_a');
    const afterB = await t.tool('after_b');
    const nodes = ['a', 'b'].flatMap((id) => [
      { id, tool: id },
      { id: `after_${id}`, tool: `after_${id}`, needs: [id] },
    ]);
    await t.api.put('/v1/workflows/flow', { nodes });
    await t.api.put('/v1/agents/agent', { workflow: 'flow' });
    const turn = await t.turn({ wait: false });
    await afterB.received(1);
    slow.open();
    await t.finished(turn);
    expect(toolsOf((await t.record(turn)).recorded)).toEqual([['a', 'b']]);
  });

  it('puts a follow-up with the background call that caused it', async () => {
    const t = await stage();
    const job = gate();
    await t.tool('render', { background: true }, async () => (await job.wait(), { body: 'THEN notify' }));
    await t.tool('notify');
    await t.agent({ tools: ['render', 'notify'] }, (request) =>
      /THEN notify/.test(lastMessage(request).content) ? calling('notify') : scripted(request),
    );
    const first = await t.ask([['render']]);
    await t.next(first, { input: 'Still there?' });
    expect(await t.add(first)).toMatchObject({ status: 409, text: expect.stringContaining('has not ended') });
    job.open();
    await t.nthTurn(first, 2);
    expect(toolsOf((await t.record(first)).recorded)).toEqual([['render', 'notify'], []]);
  });

  it('decides approvals as they were decided', async () => {
    const t = await stage();
    const tools = ['granted', 'refused', 'mixed'];
    for (const name of tools) await t.tool(name, { parameters, approval: true }, echo);
    await t.agent({ tools }, scripted);
    const turn = await t.ask([['granted'], ['refused'], ['mixed', { id: 'no' }], ['mixed', { id: 'yes' }]]);
    expect((await t.add(turn)).status).toBe(409);
    for (const [index, verdict] of ['approve', 'reject', 'reject', 'approve'].entries())
      await t.api.post(`/v1/calls/${turn.calls[index].id}/${verdict}`, {});
    await t.finished(turn);

    const { recorded, replay } = await t.record(turn);
    expect(recorded.approvals).toEqual({ granted: true, refused: false, mixed: true });
    const [{ calls }] = await t.turnsOf(replay);
    expect(calls.map(({ error }: any) => error?.code)).toEqual([
      undefined,
      'rejected',
      'rejected',
      undefined,
    ]);
  });

  it('replays failed, unknown, refused and repeated calls', async () => {
    const t = await stage();
    await t.tool('broken', {}, { status: 400, body: { why: 'closed' } });
    await t.tool('lost', {}, { drop: true });
    await t.tool('strict', { parameters: object({ id: string }, ['id']) });
    await t.tool('dry', { mode: 'dry_run' });
    await t.agent({ tools: ['broken', 'lost', 'strict', 'dry'], max_repeats: 1 }, scripted);
    const first = await t.ask([['broken'], ['lost']]);
    await t.askNext(first, [['lost']]);
    await t.askNext(first, [['strict'], ['no such tool']]);
    await t.askNext(first, [
      ['strict', { id: '1' }],
      ['strict', { id: '1' }],
    ]);
    await t.askNext(first, [['dry']]);

    const { recorded, replay } = await t.record(first);
    expect(toolsOf(recorded)).toEqual([['broken', 'lost'], undefined, undefined, ['strict'], ['dry']]);
    expect(recorded.results.slice(0, 2)).toMatchObject([
      { error: { code: 'http_error', body: { why: 'closed' } } },
      { error: { code: 'connection_lost', status: 'unknown' } },
    ]);
    const outcomes = async (chat: any) =>
      (await t.turnsOf(chat)).map(({ calls }: any) =>
        calls.map(({ status, error }: any) => [status, error?.code]),
      );
    expect(await outcomes(replay)).toEqual(await outcomes(first));
  });

  it('gives each call its own result, though the arguments of one are a part of another', async () => {
    const t = await stage();
    await t.tool('find', { parameters }, echo);
    await t.agent({ tools: ['find'] }, scripted);
    const { recorded } = await t.record(
      await t.ask([
        ['find', { id: '1' }],
        ['find', { id: '1', note: 'n' }],
      ]),
    );
    expect(recorded.results.map((result: any) => result.arguments)).toEqual([
      { id: '1', note: 'n' },
      { id: '1' },
    ]);
  });

  it('keeps what was said in an interrupted turn, and joins a failed turn with its retry', async () => {
    const t = await stage();
    const thinking = gate();
    let isDown = true;
    await t.tool('pay');
    await t.agent({ tools: ['pay'] }, (request) => {
      const { content } = lastMessage(request);
      if (content === 'Wait') return { text: 'Well', hold: thinking };
      return content.includes('"late"') && isDown ? { error: { status: 401 } } : scripted(request);
    });
    const first = await t.turn({ input: 'Wait', wait: false });
    await thinking.reached;
    const queued = await t.next(first, { input: 'Never heard', wait: false });
    await t.api.post(`/v1/turns/${queued.id}/cancel`, {});
    await t.askNext(first, [['pay']], { interrupt: true });
    thinking.open();
    expect((await t.askNext(first, [['pay', { id: 'late' }]])).status).toBe('failed');
    isDown = false;
    await t.next(first, { input: undefined });

    const { recorded, text } = await t.record(first);
    expect(toolsOf(recorded)).toEqual([['pay'], ['pay']]);
    expect(recorded.turns[0].messages[0]).toEqual({ role: 'user', content: 'Wait' });
    expect(text).not.toContain('Never heard');
  });

  it('answers a call that was cancelled while it awaited approval', async () => {
    const t = await stage();
    await t.tool('pay', { approval: true });
    await t.agent({ tools: ['pay'] }, scripted);
    const turn = await t.ask([['pay']]);
    await t.api.post(`/v1/turns/${turn.id}/cancel`, {});
    await until('the call to end', async () => (await t.add(turn)).status === 201);
    expect((await t.record(turn)).recorded.results).toMatchObject([{ error: { code: 'cancelled' } }]);
  });

  it('holds the bytes of files, so it outlives them', async () => {
    const t = await stage();
    await t.tool('scan', {
      parameters: object({ file: { type: 'string', format: 'binary' }, note: string }),
    });
    await t.agent({ tools: ['scan'] }, (request) => {
      const [file] = /[0-9a-f-]{36}/.exec(JSON.stringify(lastMessage(request).content)) ?? [];
      return lastMessage(request).role === 'user' ? calling('scan', { file, note: 'n' }) : 'Done';
    });
    const parts = [
      { type: 'text', text: 'Look' },
      { type: 'file', media_type: 'image/png', data: 'AAEC', name: 'a.png' },
    ];
    const turn = await t.turn({ input: parts });
    expect(turn.calls[0].status).toBe('succeeded');
    const { recorded } = await t.record(turn);
    expect(recorded.turns).toEqual([
      { parts, expect: { calls: [{ tool: 'scan', arguments: { note: 'n' } }] } },
    ]);

    await t.api.delete(`/v1/files/${turn.calls[0].arguments.file}`);
    expect(await t.add(turn)).toMatchObject({
      status: 409,
      text: expect.stringContaining('has been deleted'),
    });
    await t.api.delete(`/v1/conversations/${turn.conversation_id}`);
    expect(await t.run()).toMatchObject({ passed: 1 });
  });

  it("lets a replay pass on a tool's file", async () => {
    const t = await stage();
    await t.tool('draw', {}, { headers: { 'content-type': 'image/png' }, body: 'picture' });
    await t.tool('print', { parameters: object({ file: { type: 'string', format: 'binary' } }) });
    await t.agent({ tools: ['draw', 'print'] }, scripted);
    const first = await t.ask([['draw']]);
    const { id } = first.calls[0].output.file;
    expect((await t.askNext(first, [['print', { file: id }]])).calls[0].status).toBe('succeeded');
    expect(toolsOf((await t.record(first)).recorded)).toEqual([['draw'], ['print']]);
  });

  it('replays a turn that was interrupted with a call in flight', async () => {
    const t = await stage();
    const inFlight = gate();
    const slow = await t.tool('slow', {}, async () => (await inFlight.wait(), {}));
    await t.tool('pay');
    await t.agent({ tools: ['slow', 'pay'] }, scripted);
    const first = await t.ask([['slow']], { wait: false });
    await slow.received(1);
    expect((await t.askNext(first, [['pay']], { interrupt: true })).calls[0].error.code).toBe(
      'call_in_flight',
    );
    inFlight.open();
    await t.nthTurn(first, 2);
    expect(toolsOf((await t.record(first)).recorded)).toEqual([['slow'], ['pay']]);
  });

  it('ends as the phone call did', async () => {
    const t = await stage();
    await t.api.put('/v1/tools/bye', { target: { type: 'builtin', name: 'end_call' } });
    await t.agent({ tools: ['bye'], greeting: 'Hello' }, scripted);
    const { replay } = await t.record(await t.ask([['bye']]));
    expect((await t.api.get(`/v1/conversations/${replay.conversation_id}`)).status).toBe('ended');
  });

  it("can be made of a chat completion, and of a test's own conversation", async () => {
    const t = await stage();
    await t.tool('pay');
    await t.agent({ tools: ['pay'] }, scripted);
    const earlier = [
      { role: 'user', content: 'Hi' },
      { role: 'assistant', content: 'Hello' },
    ];
    const input = asking(['pay']);
    await t.api.post('/openai/v1/chat/completions', {
      model: 'agent',
      messages: [...earlier, { role: 'user', content: input }],
    });
    const [{ id }] = (await t.api.get('/v1/conversations')).data;
    const { recorded, replay } = await t.record({ conversation_id: id });
    expect(recorded.turns).toEqual([{ messages: earlier, input, expect: { calls: [{ tool: 'pay' }] } }]);
    expect((await t.record(replay)).recorded).toMatchObject({ now: recorded.now, turns: recorded.turns });
  });

  it('holds 100 turns, and no more', async () => {
    const t = await stage();
    await t.tool('pay', { parameters }, echo);
    await t.agent({ tools: ['pay'] }, scripted);
    const first = await t.turn();
    for (let count = 1; count < 100; count++) await t.askNext(first, [['pay', { id: `${count}` }]]);
    const { body } = await t.add(first);
    expect([body.cases[0].turns.length, body.cases[0].results.length]).toEqual([100, 99]);
    expect(await t.ended(await t.start())).toMatchObject({ passed: 1 });
    await t.next(first);
    expect(await t.add(first)).toMatchObject({ status: 413, text: expect.stringMatching(/turns.*100/) });
  }, 300_000);
});

describe('adding a case', () => {
  it('says why a conversation cannot be replayed', async () => {
    const [t, other] = [await stage(), await stage()];
    await t.tool('pay', {}, { body: 'x'.repeat(2_200_000) });
    await t.agent({ tools: [{ name: 'pay', outputs: { max_chars: 10 } }] }, scripted);
    await other.agent({}, scripted);
    await t.api.put('/v1/agents/other', { model: 'fake' });
    await t.api.put('/v1/workflows/flow', { nodes: [{ id: 'a', model: 'fake', prompt: 'Hi' }] });
    const open = async (body: object) => ({
      conversation_id: (await t.api.post('/v1/conversations', body)).id,
    });
    const own = { name: 'own', target: { type: 'worker' } };
    const refusals: [object, number, RegExp][] = [
      [await open({ agent: 'agent' }), 409, /no turn yet/],
      [await open({ model: 'fake' }), 409, /bare model/],
      [await open({ agent: 'agent', tools: [own] }), 409, /tools of its own/],
      [await t.turn({ agent: 'other' }), 400, /conversation_id was opened with the agent "other"/],
      [await t.api.post('/v1/workflow-runs', { workflow: 'flow' }), 409, /only holds a run/],
      [await other.turn(), 404, /no conversation/],
      [
        await t.ask([
          ['pay', { n: 1 }],
          ['pay', { n: 2 }],
        ]),
        413,
        /too large for a case/,
      ],
    ];
    for (const [conversation, status, detail] of refusals)
      expect((await t.add(conversation)).body).toMatchObject({
        status,
        detail: expect.stringMatching(detail),
      });
    const body = { conversation_id: (await t.turn()).conversation_id };
    expect((await t.api.send('POST', '/v1/suites/none/cases', body)).status).toBe(404);
    const { api_key } = await t.api.post('/v1/keys', { scopes: ['define'] });
    expect((await t.toolbus.client(api_key).send('POST', '/v1/suites/suite/cases', body)).status).toBe(403);
    expect(await t.api.get('/v1/suites/suite')).toMatchObject({ version: 1, cases: [] });
  });

  it('loses none of those that are added together, and gives each a name of its own', async () => {
    const t = await stage();
    await t.agent({}, scripted);
    await t.suite([]);
    const turn = await t.turn();
    await Promise.all(Array.from({ length: 20 }, () => t.add(turn)));
    const { cases, version } = await t.api.get('/v1/suites/suite');
    expect([new Set(cases.map(({ name }: any) => name)).size, version]).toEqual([20, 21]);
    expect((await t.add(turn, { name: cases[0].name })).body.errors).toMatchObject([{ field: 'name' }]);
    const { data } = await t.api.get('/v1/audit?action=suites.add_case');
    expect([data.length, data[0].details]).toEqual([20, { kind: 'suite', version: 21 }]);
  });

  it('adds one for an Idempotency-Key, even once the conversation has gone', async () => {
    const t = await stage();
    await t.agent({}, scripted);
    await t.suite([]);
    const { conversation_id } = await t.turn();
    const add = () =>
      t.api.send('POST', '/v1/suites/suite/cases', { conversation_id }, { 'idempotency-key': 'k' });
    const first = await add();
    await t.api.delete(`/v1/conversations/${conversation_id}`);
    expect(await add()).toMatchObject({ status: 201, body: first.body });
  });
});
