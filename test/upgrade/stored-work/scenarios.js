// Each scenario runs on the release, and returns the function that finishes it on today's code. `sent` lists the
// tools that the endpoint must have received for it in the end, so a repeated or lost call fails it.
// `otherCalls` counts those that are billed but go elsewhere: to a workflow, a worker or a built-in tool.
const assert = require('node:assert/strict');
const { Webhook } = require('standardwebhooks');
const { createClient, until } = require('#testing');
const { HELD_MESSAGES, LITERAL_KEY, parameters, PROVIDERS, SECRET, toolThatHolds } = require('./definitions');
const { HIDDEN_TOKEN, plan } = require('./fakes');

/** What a scenario does as a client. */
class Actor {
  constructor(ref, tenant, fakes, installation) {
    Object.assign(this, { ref, tenant, fakes, installation });
  }

  /** A turn in a new conversation, unless `fields` names one. */
  turn(steps, fields = {}) {
    const where = fields.conversation_id ? {} : { agent: 'desk' };
    return this.tenant.post('/v1/turns', { ...where, input: plan(this.ref, ...steps), ...fields });
  }

  nextTurn({ conversation_id }, steps, fields) {
    return this.turn(steps, { conversation_id, ...fields });
  }

  /** Waits for the end of a turn, call or run, and checks its status. */
  async ended(kind, { id }, status = kind === 'turns' ? 'completed' : 'succeeded') {
    const found = await until(`${kind}/${id} to end`, async () => {
      const read = await this.tenant.get(`/v1/${kind}/${id}`);
      return read.finished_at && read;
    });
    assert.equal(found.status, status, JSON.stringify(found));
    return found;
  }

  /** Waits for this scenario's call of a tool to be in a state that `isReady` accepts. */
  call(tool, isReady) {
    return until(`a call of ${tool}`, async () => {
      const { data } = await this.tenant.get(`/v1/calls?tool=${tool}`);
      return data.find((call) => call.arguments.ref === this.ref && isReady(call));
    });
  }

  /** Waits until the call of `pay` awaits approval, and returns the function that decides it. */
  async approval() {
    const { id } = await this.call('pay', ({ status }) => status === 'awaiting_approval');
    return (verdict = 'approve') => this.tenant.post(`/v1/calls/${id}/${verdict}`, {});
  }

  /** Waits until the tool's call awaits its callback, and returns the function that sends the result. */
  async callback(tool) {
    await this.call(tool, (call) => call.callback_expires_at);
    const url = this.request(tool).headers['toolbus-callback-url'];
    return (result) => createClient(url).post('', result);
  }

  request(tool) {
    return this.fakes.requestsFor(this.ref).find(({ path }) => path === `/${tool}`);
  }

  /** Waits for a finished turn of the conversation whose output matches. */
  turnThatSays({ conversation_id }, pattern) {
    return until(`a turn that says ${pattern}`, async () => {
      const { data } = await this.tenant.get(`/v1/conversations/${conversation_id}/turns`);
      return data.find(({ status, output }) => status === 'completed' && pattern.test(output));
    });
  }

  lastPrompt() {
    return this.fakes.model.requests.findLast((request) => JSON.stringify(request).includes(this.ref))
      .messages;
  }
}

/** Their work stands still until a client acts, so it must read the same after the upgrade. */
const WAITING = {
  'finished turns, secrets and a state': {
    sent: ['book', 'confirm', 'book', 'confirm'],
    async start(actor) {
      const first = await actor.turn([['book'], ['transition_to_booking'], ['confirm']], {
        variables: { shop: 'Elm Street' },
      });
      await actor.tenant.post(`/v1/conversations/${first.conversation_id}/messages`, {
        role: 'system',
        content: 'Exact \u0000 text 😀',
      });
      await actor.nextTurn(first, []);
      const before = actor.lastPrompt();
      return async () => {
        const turn = await actor.nextTurn(first, [['book'], ['confirm']]);
        assert.deepEqual([turn.status, turn.state], ['completed', 'booking']);
        assert.deepEqual(actor.lastPrompt().slice(0, before.length), before);
        const [, , book, confirm] = actor.fakes.requestsFor(actor.ref);
        assert.equal(book.headers.authorization, `Bearer ${SECRET}`);
        assert.equal(confirm.headers.authorization, `Bearer ${LITERAL_KEY}`);
        new Webhook(actor.tenant.webhookSecret).verify(book.text, book.headers);
      };
    },
  },

  'a fork, and a turn to fork from': {
    sent: ['book', 'confirm'],
    async start(actor) {
      const first = await actor.turn([['book'], ['transition_to_booking']]);
      await actor.nextTurn(first, [['confirm'], ['handoff_to_clerk']]);
      const fork = () =>
        actor.tenant.post(`/v1/conversations/${first.conversation_id}/fork`, { after_turn: first.id });
      const early = await fork();
      return async () => {
        const prompts = [];
        for (const { id } of [early, await fork()]) {
          const turn = await actor.turn([], { conversation_id: id });
          assert.deepEqual([turn.status, turn.agent, turn.state], ['completed', 'desk', 'booking']);
          prompts.push(actor.lastPrompt());
        }
        assert.deepEqual(prompts[1], prompts[0]);
        assert.match(JSON.stringify(prompts[0]), /receipt-book/);
        assert.doesNotMatch(JSON.stringify(prompts[0]), /receipt-confirm/);
        assert.equal((await actor.nextTurn(first, [])).agent, 'clerk');
      };
    },
  },

  'a turn that awaits approval beside a finished call': {
    sent: ['book', 'pay', 'confirm'],
    async start(actor) {
      const turn = await actor.turn([['book', 'pay'], ['confirm']]);
      const decide = await actor.approval();
      return async () => {
        await decide();
        assert.match((await actor.ended('turns', turn)).output, /receipt-book.*receipt-pay.*receipt-confirm/);
      };
    },
  },

  'an approval whose turn gave way to the next': {
    sent: ['pay'],
    async start(actor) {
      const turn = await actor.turn([['pay']]);
      const decide = await actor.approval();
      await actor.nextTurn(turn, []);
      return async () => {
        await decide();
        await actor.turnThatSays(turn, /receipt-pay/);
      };
    },
  },

  'a waiting turn that is cancelled afterwards': {
    sent: [],
    async start(actor) {
      const turn = await actor.turn([['pay']]);
      return async () => {
        await actor.tenant.post(`/v1/turns/${turn.id}/cancel`, {});
        await actor.ended('turns', turn, 'cancelled');
        await actor.ended('calls', turn.calls[0], 'cancelled');
      };
    },
  },

  'calls without a conversation that await approval and a callback': {
    sent: ['render', 'pay'],
    async start(actor) {
      const start = (tool) =>
        actor.tenant.post('/v1/calls', { tool, arguments: { ref: actor.ref }, wait: false });
      const [pay, render] = [await start('pay'), await start('render')];
      const [decide, answer] = [await actor.approval(), await actor.callback('render')];
      return async () => {
        await decide();
        await answer({ pages: 12 });
        await actor.ended('calls', pay);
        assert.deepEqual((await actor.ended('calls', render)).output, { pages: 12 });
      };
    },
  },

  'a callback, with turns and a message queued behind it': {
    sent: ['render', 'book', 'confirm'],
    async start(actor) {
      const first = await actor.turn([['render']], { wait: false });
      const answer = await actor.callback('render');
      await actor.tenant.post(`/v1/conversations/${first.conversation_id}/messages`, {
        role: 'system',
        content: 'Appended while waiting',
      });
      const second = await actor.nextTurn(first, [['book']], {
        wait: false,
        variables: { shop: 'Queued Ltd' },
      });
      const tool_choice = { type: 'function', function: { name: 'confirm' } };
      const third = await actor.nextTurn(first, [['confirm']], { wait: false, tool_choice });
      assert.equal(third.status, 'queued');
      return async () => {
        await answer({ pages: 12 });
        assert.match((await actor.ended('turns', first)).output, /"pages":12/);
        assert.match((await actor.ended('turns', second)).output, /receipt-book/);
        assert.match((await actor.ended('turns', third)).output, /receipt-confirm/);
        assert.match(JSON.stringify(actor.lastPrompt()), /Queued Ltd.*Appended while waiting/);
        // A model is made to call one tool by being offered only that one.
        const forced = actor.fakes.model.requests.filter((request) => request.tool_choice === 'required');
        assert.deepEqual(
          forced.map(({ tools }) => tools.map((tool) => tool.function.name)),
          [['confirm']],
        );
      };
    },
  },

  'a background call that still runs': {
    sent: ['report'],
    async start(actor) {
      const turn = await actor.turn([['report']]);
      const answer = await actor.callback('report');
      return async () => {
        await answer({ total: 'late-result' });
        await actor.turnThatSays(turn, /late-result/);
      };
    },
  },

  'a background result that waits for the running turn': {
    sent: ['report', 'render'],
    async start(actor) {
      const first = await actor.turn([['report']]);
      const answerReport = await actor.callback('report');
      const second = await actor.nextTurn(first, [['render']], { wait: false });
      const answerRender = await actor.callback('render');
      await answerReport({ total: 'waiting-result' });
      await actor.ended('calls', first.calls[0]);
      return async () => {
        await answerRender({ pages: 1 });
        await actor.ended('turns', second);
        await actor.turnThatSays(first, /waiting-result/);
      };
    },
  },

  'an opening whose on_start is under way': {
    sent: ['log_in', 'prepare'],
    async start(actor) {
      const opening = await actor.tenant.post('/v1/turns', {
        agent: 'host',
        variables: { ref: actor.ref },
        wait: false,
      });
      const answer = await actor.callback('prepare');
      const next = await actor.nextTurn(opening, [], { wait: false });
      return async () => {
        await answer({ room: 12 });
        assert.equal((await actor.ended('turns', opening)).output, 'Hello Ada, room 12.');
        await actor.ended('turns', next);
      };
    },
  },

  'a half-done workflow run': {
    sent: ['log_in', 'pay', 'confirm'],
    async start(actor) {
      const run = await actor.tenant.post('/v1/workflow-runs', {
        workflow: 'order',
        input: { ref: actor.ref },
      });
      const decide = await actor.approval();
      return async () => {
        await decide();
        const { output, nodes } = await actor.ended('workflow-runs', run);
        assert.deepEqual(output, { note: 'Noted: Greet Ada', receipt: 'receipt-confirm' });
        assert.equal(nodes.never.status, 'skipped');
        assert.equal(actor.request('confirm').body.token, HIDDEN_TOKEN);
        const { requests } = actor.fakes.endpoint;
        await until('a notification', () => requests.some(({ body }) => body?.data?.run_id === run.id));
      };
    },
  },

  'a workflow nested in a turn': {
    sent: ['log_in', 'pay', 'confirm'],
    otherCalls: 1,
    async start(actor) {
      const turn = await actor.turn([['run_order']]);
      const decide = await actor.approval();
      return async () => {
        await decide();
        assert.match((await actor.ended('turns', turn)).output, /Greet Ada.*receipt-confirm/);
      };
    },
  },

  'an agent node, nested in a workflow that is nested in a turn': {
    sent: ['book', 'pay'],
    otherCalls: 1,
    async start(actor) {
      const turn = await actor.turn([['run_delegate']]);
      const decide = await actor.approval();
      return async () => {
        await decide();
        assert.match((await actor.ended('turns', turn)).output, /receipt-pay/);
      };
    },
  },

  'an agent that is a workflow': {
    sent: ['log_in', 'pay', 'confirm'],
    async start(actor) {
      const turn = await actor.turn([], {
        agent: 'orders',
        input: 'Order it',
        variables: { ref: actor.ref },
      });
      const decide = await actor.approval();
      return async () => {
        await decide();
        assert.match((await actor.ended('turns', turn)).output, /receipt-confirm/);
      };
    },
  },

  'an OpenAI-compatible turn that handed a call back': {
    sent: ['log_in', 'charge'],
    async start(actor) {
      const tools = [{ type: 'function', function: { name: 'ask_user', parameters } }];
      const messages = [{ role: 'user', content: plan(actor.ref, ['log_in'], ['ask_user'], ['charge']) }];
      const complete = async () =>
        (await actor.tenant.post('/openai/v1/chat/completions', { model: 'desk', messages, tools }))
          .choices[0];
      const { message } = await complete();
      messages.push(message, {
        role: 'tool',
        tool_call_id: message.tool_calls[0].id,
        content: 'user-agreed',
      });
      return async () => {
        assert.match((await complete()).message.content, /Ada.*user-agreed.*receipt-charge/);
        assert.equal(actor.request('charge').body.token, HIDDEN_TOKEN);
      };
    },
  },

  'a variable captured from a hidden output': {
    sent: ['log_in', 'charge', 'recite'],
    async start(actor) {
      const first = await actor.turn([['log_in']]);
      return async () => {
        assert.equal(
          (await actor.nextTurn(first, [['charge'], ['recite']])).output,
          `Ada has ${HIDDEN_TOKEN}`,
        );
        assert.equal(actor.request('charge').body.token, HIDDEN_TOKEN);
        await actor.nextTurn(first, []);
        assert.match(JSON.stringify(actor.lastPrompt()), /Ada has \[hidden\]/);
      };
    },
  },

  ...Object.fromEntries(PROVIDERS.map((provider) => [`reasoning from ${provider}`, reasoningOf(provider)])),

  "a conversation's own tools": {
    sent: ['confirm'],
    otherCalls: 2,
    async start(actor) {
      const { tenant } = actor;
      const own = { name: 'own', parameters, approval: true, target: { type: 'worker', function: 'mine' } };
      const { id } = await tenant.post('/v1/conversations', { model: 'main', tools: ['confirm', own] });
      const first = await actor.turn([['own'], ['confirm']], { conversation_id: id });
      return async () => {
        const worker = await tenant.events('GET', `/v1/worker/calls?group=${id}`);
        await worker.next('ready');
        const run = async (turn) => {
          await tenant.post(`/v1/calls/${turn.calls[0].id}/approve`, {});
          const { data: call } = await worker.next('call');
          assert.equal(call.function, 'mine');
          await tenant.post(`/v1/calls/${call.id}/result`, { token: call.token, output: 'own-result' });
          assert.match((await actor.ended('turns', turn)).output, /own-result/);
        };
        await run(first);
        await run(await actor.nextTurn(first, [['own']]));
        worker.close();
      };
    },
  },

  'a deleted conversation, and one that has ended': {
    sent: ['book', 'confirm'],
    otherCalls: 1,
    async start(actor) {
      const { tenant } = actor;
      const status = async (...request) => (await tenant.send(...request)).status;
      const [deleted, ended] = [await actor.turn([['book']]), await actor.turn([['confirm'], ['end_call']])];
      const erase = async ({ conversation_id, calls }) => {
        await tenant.delete(`/v1/conversations/${conversation_id}`);
        await until('the erasure', async () => (await status('GET', `/v1/calls/${calls[0].id}`)) === 404);
      };
      await erase(deleted);
      return async () => {
        assert.equal(await status('GET', `/v1/conversations/${deleted.conversation_id}`), 404);
        assert.equal(await status('GET', `/v1/turns/${deleted.id}`), 404);
        assert.equal(await status('GET', `/v1/calls/${deleted.calls[0].id}`), 404);
        assert.equal(
          await status('POST', '/v1/turns', { conversation_id: ended.conversation_id, input: 'Hi' }),
          409,
        );
        await erase(ended);
      };
    },
  },

  'idempotency keys': {
    sent: ['book', 'confirm', 'pay'],
    async start(actor) {
      const { ref, tenant } = actor;
      const made = [];
      const post = async (path, body) => {
        const headers = { 'idempotency-key': `key-${made.length}` };
        made.push({ path, body, headers, reply: await tenant.post(path, body, headers) });
        return made.at(-1).reply;
      };
      const { conversation_id: id } = await post('/v1/turns', { agent: 'desk', input: plan(ref, ['book']) });
      await post('/v1/calls', { tool: 'confirm', arguments: { ref } });
      await post('/v1/conversations', { agent: 'desk' });
      await post(`/v1/conversations/${id}/messages`, { role: 'user', content: 'Once' });
      await post(`/v1/conversations/${id}/fork`, {});
      await post('/v1/workflow-runs', { workflow: 'order', input: { ref: 'idempotent run' } });
      const call = await post('/v1/calls', { tool: 'pay', arguments: { ref } });
      await post(`/v1/calls/${call.id}/approve`, {});
      await actor.ended('calls', call);
      const history = await tenant.get(`/v1/conversations/${id}/messages`);
      return async () => {
        for (const { path, body, headers, reply } of made) {
          assert.equal((await tenant.post(path, body, headers)).id, reply.id, path);
        }
        assert.deepEqual(await tenant.get(`/v1/conversations/${id}/messages`), history);
        const other = await tenant.send(
          'POST',
          '/v1/turns',
          { agent: 'desk', input: 'Other' },
          made[0].headers,
        );
        assert.equal(other.body.code, 'idempotency_mismatch');
        await tenant.post(`/v1/workflow-runs/${made[5].reply.id}/cancel`, {});
        await actor.ended('workflow-runs', made[5].reply, 'cancelled');
      };
    },
  },
};

/** Cache marks and the optional type of a message are not part of the history, and the release sent neither. */
function withoutAdditions(history) {
  const isAddition = (key, value) => key === 'cache_control' || (key === 'type' && value === 'message');
  return JSON.parse(JSON.stringify(history), (key, value) => (isAddition(key, value) ? undefined : value));
}

/** A fork has the same history, so today's code must send the model what the release sent it for the original. */
function reasoningOf(provider) {
  return {
    ref: provider,
    sent: ['book'],
    async start(actor) {
      const { id } = await actor.tenant.post('/v1/conversations', { model: provider, tools: ['book'] });
      const historySent = async (conversation_id) => {
        assert.equal(
          (await actor.tenant.post('/v1/turns', { conversation_id, input: 'Go on' })).output,
          'Done',
        );
        const { body } = actor.fakes.reasoningModel.requests.findLast((each) => each.body.model === provider);
        return withoutAdditions(body.messages ?? body.input);
      };
      await historySent(id);
      const fork = await actor.tenant.post(`/v1/conversations/${id}/fork`, {});
      const before = await historySent(id);
      assert.match(JSON.stringify(before), /first-thought.*second-thought/);
      return async () => assert.deepEqual(await historySent(fork.id), before);
    },
  };
}

/** Today's code takes their work up by itself. */
const RUNNING = {
  'a generation in flight, with a turn queued behind it': {
    sent: ['book'],
    async start(actor) {
      const first = await actor.turn([], { input: 'Slow', wait: false });
      await until('the model', () =>
        actor.fakes.model.requests.some((each) => each.messages.at(-1).content === 'Slow'),
      );
      const second = await actor.nextTurn(first, [['book']], { wait: false });
      return async () => {
        assert.equal((await actor.ended('turns', first)).output, 'Noted: Slow');
        assert.match((await actor.ended('turns', second)).output, /receipt-book/);
      };
    },
  },

  'a call in flight': {
    sent: ['book', 'slow', 'confirm'],
    async start(actor) {
      const turn = await actor.turn([['book'], ['slow'], ['confirm']], { wait: false });
      await until('the call', () => actor.request('slow'));
      return async () => {
        const { calls } = await actor.ended('turns', turn);
        assert.deepEqual(
          calls.map(({ status }) => status),
          ['succeeded', 'unknown', 'succeeded'],
        );
      };
    },
  },

  ...Object.fromEntries(HELD_MESSAGES.map((message) => [`an unhandled ${message}`, unhandled(message)])),
};

function unhandled(message) {
  const tool = toolThatHolds(message);
  return {
    sent: [tool],
    async start(actor) {
      const turn = await actor.turn([[tool]], { wait: false });
      const { installation } = actor;
      // Held usage does not stop the turn. Its last generation must not be cut off by the kill, or it counts too.
      if (message === 'usage.record') await actor.ended('turns', turn);
      await until(`${message} to be pending`, async () =>
        message === 'usage.record'
          ? (await installation.sql(`SELECT 1 FROM executor.usage_outbox WHERE entry LIKE '%${tool}%'`))
              .length
          : (await installation.pendingSubjects()).some((subject) => subject.endsWith(message)),
      );
      return async () =>
        assert.match((await actor.ended('turns', turn)).output, new RegExp(`receipt-${tool}`));
    },
  };
}

module.exports = { Actor, RUNNING, WAITING };
