const { setTimeout: sleep } = require('node:timers/promises');
const { SERVICES } = require('#contracts');
const { Api } = require('./load/api');

const OPEN_WORK = `SELECT
  (SELECT count(*) FROM orchestrator.turns WHERE checkpoint IS NULL) +
  (SELECT count(*) FROM orchestrator.conversations WHERE sweep_at IS NOT NULL) +
  (SELECT count(*) FROM orchestrator.generations) +
  (SELECT count(*) FROM orchestrator.usage_outbox) +
  (SELECT count(*) FROM executor.calls WHERE finished_at IS NULL) +
  (SELECT count(*) FROM executor.usage_outbox) AS count`;

/** Background calls, follow-up turns and usage outlast their clients. What outlasts the deadline is for the checker. */
async function untilQuiet(toolbus, deadline) {
  while (Number((await toolbus.sql(OPEN_WORK))[0].count) > 0 && Date.now() < deadline) await sleep(500);
}

async function listAll(api, path) {
  const items = [];
  for (let cursor = ''; cursor !== null;) {
    const page = await api.get(`${path}?limit=200${cursor && `&cursor=${encodeURIComponent(cursor)}`}`);
    items.push(...page.data);
    cursor = page.next_cursor;
  }
  return items;
}

/** What Toolbus holds in the end: through the API where that is quick, else from its tables. */
async function readHoldings(toolbus, tenants) {
  const apiWith = (key) => new Api(toolbus.urls, key, AbortSignal.timeout(300_000));
  const holdings = { tenants: [], calls: [] };
  for (const { name, id, limits, apiKey, users, userLimits } of Object.values(tenants)) {
    const api = apiWith(apiKey);
    const withUsage = async ({ id, account, isImported }) => ({
      account,
      isImported,
      limits: userLimits,
      usage: await api.get(`/v1/usage?user=${id}`),
    });
    holdings.tenants.push({
      name,
      id,
      limits,
      usage: await api.get('/v1/usage'),
      insights: (await api.get('/v1/insights?group_by=agent')).totals,
      users: await Promise.all(users.map(withUsage)),
    });
    for (const call of await listAll(api, '/v1/calls')) holdings.calls.push({ ...call, tenant: name });
  }
  const { sql } = toolbus;
  return {
    ...holdings,
    turns: await sql(
      `SELECT turns.id, fingerprint IS NOT NULL AS asked, event::json -> 'data' AS finished
       FROM orchestrator.turns LEFT JOIN orchestrator.events
         ON events.conversation_id = turns.conversation_id AND events.id = finished_event`,
    ),
    events: await sql(
      'SELECT conversation_id, event::json FROM orchestrator.events ORDER BY conversation_id, id',
    ),
    ledger: await sql(
      'SELECT id, tenant_id, estimated, tool_calls::int, model_calls::int FROM billing.ledger',
    ),
    reservations: await sql('SELECT id FROM billing.reservations'),
    deadLetters: await listAll(apiWith(toolbus.env.TOOLBUS_ADMIN_KEY), '/v1/dead-letters'),
  };
}

/** Which process made each refresh, and when it had dealt with the reply, if it lived to. */
function readRefreshers(mailbox) {
  const endings = new Map(mailbox.notes('refreshes-ended').map(({ id, at }) => [id, at]));
  return mailbox.notes('refreshes').map((note) => ({ ...note, endedAt: endings.get(note.id) }));
}

function deadReplicas(toolbus) {
  return SERVICES.filter((service) => [0, 1].some((replica) => !toolbus.pid(service, replica)));
}

module.exports = { deadReplicas, readHoldings, readRefreshers, untilQuiet };
