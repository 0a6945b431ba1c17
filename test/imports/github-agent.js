const { fakeEndpoint, fakeModel, until } = require('#testing');
const { readGitHubDocument } = require('./github');

const WRITES = ['POST *', 'PUT *', 'PATCH *', 'DELETE *'];
const ISSUE = { owner: 'acme', repo: 'shop', title: 'The checkout button is broken' };

/** Like a model, it calls the tool that it wants once that is offered, and searches until then. */
function replyTo({ messages, tools }, wanted) {
  const lastCall = messages.findLast(({ tool_calls }) => tool_calls)?.tool_calls[0].function.name;
  if (lastCall === wanted) return `Opened: ${messages.at(-1).content}`;
  if (tools.some((tool) => tool.function.name === wanted))
    return { calls: [{ name: wanted, arguments: ISSUE }] };
  return lastCall
    ? 'Not found'
    : { calls: [{ name: 'search_tools', arguments: { query: 'create an issue' } }] };
}

/** An agent with every operation, on a loopback mock, finds a write, waits for approval, and sends it once. */
async function checkGitHubAgent(toolbus, folder) {
  const host = await fakeEndpoint({ body: readGitHubDocument(folder) });
  const github = await fakeEndpoint({ status: 201, body: { number: 1347 } });
  let wanted;
  const model = await fakeModel((request) => replyTo(request, wanted));
  try {
    const api = await toolbus.tenant();
    const rules = [{ match: WRITES, approval: true }];
    const settings = { name: 'github', url: host.url, base_url: github.url, rules };
    const { tools } = await api.post('/v1/imports/openapi', settings);
    wanted = tools.find(({ id }) => id === 'issues/create').name;
    await api.put('/v1/models/main', model.definition);
    await api.put('/v1/agents/helper', { model: 'main', tools: [{ match: '*', search: true }] });

    const saved = (await api.get('/v1/export')).tools;
    const misguarded = saved.filter(
      ({ target, approval }) => Boolean(approval) === (target.method === 'GET'),
    );
    const waiting = await api.post('/v1/turns', {
      agent: 'helper',
      input: 'Tell the team that checkout is broken',
    });
    const sentUnapproved = github.requests.length;
    const [call] = waiting.calls;
    if (call?.status !== 'awaiting_approval')
      return [`agent: no call awaits approval in ${JSON.stringify(waiting)}`];
    await api.post(`/v1/calls/${call.id}/approve`, {});
    const turn = await until('the turn to end', async () => {
      const read = await api.get(`/v1/turns/${waiting.id}`);
      return read.finished_at && read;
    });

    const sent = github.requests.map(({ method, path }) => `${method} ${path}`).join(', ');
    const guarded = saved.filter(({ approval }) => approval).length;
    const offered = model.requests.map((request) => request.tools.length).join(', ');
    console.log(
      `agent: ${guarded} of ${saved.length} tools need approval; it was offered ${offered}, and sent ${sent}`,
    );
    return [
      misguarded.length > 0 &&
        `agent: the rule is wrong for ${misguarded.map(({ name }) => name).join(', ')}`,
      sentUnapproved > 0 && 'agent: a request was sent before its approval',
      sent !== 'POST /repos/acme/shop/issues' && 'agent: it did not send the one right request',
      !turn.output.includes('1347') && `agent: it answered ${JSON.stringify(turn.output)}`,
    ].filter(Boolean);
  } finally {
    await Promise.all([host.stop(), github.stop(), model.stop()]);
  }
}

module.exports = { checkGitHubAgent };
