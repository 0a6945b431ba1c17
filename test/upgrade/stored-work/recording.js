// The release holds conversations, and today's code records them as cases.
const assert = require('node:assert/strict');
const { until } = require('#testing');
const { HIDDEN_TOKEN, plan } = require('./fakes');

/** The release did not note which variables fill a hidden input. */
const CLIENT_TOKEN = 'client-token-83d1';

async function holdConversations(tenant) {
  const conversations = {};
  const hold = async (name, fields, ...turns) => {
    const { id } = await tenant.post('/v1/conversations', { agent: 'desk', ...fields });
    for (const steps of turns)
      await tenant.post('/v1/turns', { conversation_id: id, input: plan(name, ...steps) });
    return (conversations[name] = id);
  };
  const variables = { token: CLIENT_TOKEN };
  const captured = await hold('captured', {}, [['log_in'], ['transition_to_booking']], [['charge']]);
  await hold('sent', { variables }, [['charge']]);
  await hold('never sent', { variables }, [['book']]);
  await hold('handed off', { variables }, [['book'], ['handoff_to_clerk']], []);
  await hold('ended', {}, [['confirm'], ['end_call']]);
  conversations.fork = (await tenant.post(`/v1/conversations/${captured}/fork`, {})).id;
  await tenant.post('/v1/turns', { conversation_id: conversations.fork, input: plan('fork', ['charge']) });

  const turn = await tenant.post('/v1/turns', { agent: 'desk', input: plan('nested', ['run_order']) });
  const [payment] = (await tenant.get('/v1/calls?tool=pay')).data;
  await tenant.post(`/v1/calls/${payment.id}/approve`, {});
  await until('the workflow', async () => (await tenant.get(`/v1/turns/${turn.id}`)).finished_at);
  conversations.nested = turn.conversation_id;
  return { tenant, conversations };
}

async function checkRecording({ tenant, conversations }, { endpoint }) {
  const sentBefore = endpoint.requests.length;
  await tenant.put('/v1/suites/old', { agent: 'desk', cases: [] });
  const outcomes = [];
  for (const [name, conversation_id] of Object.entries(conversations)) {
    const { body } = await tenant.send('POST', '/v1/suites/old/cases', { conversation_id, name });
    const text = JSON.stringify(body.cases?.at(-1) ?? '');
    outcomes.push([name, body.detail, [HIDDEN_TOKEN, CLIENT_TOKEN].filter((token) => text.includes(token))]);
  }
  const { cases } = await tenant.post('/v1/suite-runs', { suite: 'old' });
  const names = Object.keys(conversations);
  assert.deepEqual(
    [outcomes, cases.map(({ name, status, reasons }) => [name, status, reasons])],
    [names.map((name) => [name, undefined, []]), names.map((name) => [name, 'passed', []])],
  );
  assert.equal(endpoint.requests.length, sentBefore);
}

module.exports = { checkRecording, holdConversations };
