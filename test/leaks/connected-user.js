// The part of a scenario in which a user's connection is used, refreshed, lost and given again.
const { pendingConnectionsOf } = require('#contracts');
const { fakeEndpoint, until } = require('#testing');
const { echoByCallback, echoOf, PUBLIC_URL } = require('./echo');

const TOKEN = '{connections.mail}';

/** The tool's endpoint, the token endpoint and a subscriber. Both endpoints echo what they are sent. */
function startService(api, marks, { refresh }) {
  let tokenRequests = 0;
  return fakeEndpoint(async (request) => {
    const { path, text } = request;
    if (path === '/notify') return {};
    if (path === '/token') {
      if (tokenRequests++ === 0 && refresh !== 'granted' && text.includes('grant_type=refresh_token')) {
        return { status: 400, body: { error: refresh, error_description: `Refused: ${text}` } };
      }
      const tokens = { access_token: marks.later_token + request.index, refresh_token: marks.refresh_token };
      return { body: { ...tokens, token_type: 'Bearer', expires_in: 3600 } };
    }
    if (path !== '/job') return { status: Number(path.split('/')[2]), body: echoOf(request) };
    await api.put(`/v1/users/${marks.user_id}/connections/mail`, { access_token: marks.later_token });
    await echoByCallback(api, request);
    return { status: 202 };
  });
}

function mailTool({ by, status, result }, url) {
  const target = { type: 'webhook', url: `${url}/echo/${status}` };
  const ways = {
    api_key: { target: { ...target, api_key: TOKEN } },
    query: { target: { ...target, url: `${target.url}?value=${TOKEN}` } },
    header: { target: { ...target, headers: { 'X-Value': `Token ${TOKEN}` } } },
    input: {
      target,
      parameters: { type: 'object', properties: { key: {} } },
      inputs: { key: { default: TOKEN, visible: false } },
    },
    'replaced in flight': { target: { ...target, url: `${url}/job`, api_key: TOKEN, callback: {} } },
  };
  return { ...ways[by], result: { type: result }, outputs: { variables: { copy: 'text' } } };
}

async function define(api, marks, mail, url) {
  const endpoints = { authorization_url: `${url}/authorize`, token_url: `${url}/token` };
  const client = { client_id: 'toolbus', client_secret: marks.client_secret, client_auth: 'post' };
  await api.put('/v1/connectors/mail', { type: 'oauth2', ...endpoints, ...client });
  await api.put('/v1/tools/mail', mailTool(mail, url));
  const nodes = [
    { id: 'mail', tool: 'mail', on_error: 'continue' },
    { id: 'sum', model: 'main', prompt: '{nodes.mail}', needs: ['mail'], on_error: 'continue' },
  ];
  await api.put('/v1/workflows/mail_flow', { nodes });
  await api.put('/v1/tools/mail_flow', { target: { type: 'workflow', name: 'mail_flow' } });
  await api.put('/v1/agents/mailer', { model: 'main', prompt: 'Help.', tools: ['mail', 'mail_flow'] });
  await api.post('/v1/subscriptions', {
    url: `${url}/notify`,
    events: ['call.awaiting_connection', 'connection.lost'],
  });
  if (mail.stored === 'nothing') return;
  await api.put(`/v1/users/${marks.user_id}/connections/mail`, {
    access_token: marks.access_token,
    refresh_token: marks.refresh_token,
    expires_in: mail.stored === 'expired' ? 0 : 3600,
  });
}

/** Plays the provider's part in a consent, and gives the page that the user ends on. */
async function consent(toolbus, link, code) {
  const open = (url) => fetch(url.replace(PUBLIC_URL, toolbus.url), { redirect: 'manual' });
  const asked = new URL((await open(link)).headers.get('location')).searchParams;
  const page = await open(
    `${asked.get('redirect_uri')}?${new URLSearchParams({ code, state: asked.get('state') })}`,
  );
  if (!page.ok) throw new Error(`Consent ended with ${page.status}.`);
  return page.text();
}

async function eventsUpTo(client, address, turn) {
  const events = await client.events('GET', `${address}/events?after=0`);
  const heard = [];
  while (heard.at(-1)?.event !== 'turn.finished' || heard.at(-1).data.id !== turn.id)
    heard.push(await events.next());
  events.close();
  return heard;
}

async function talk(toolbus, api, marks, mail, notifications) {
  const { id } = await api.post('/v1/conversations', { agent: 'mailer', user: marks.user_id });
  const address = `/v1/conversations/${id}`;
  const browser = toolbus.client((await api.post(`${address}/tokens`)).token);
  const reader = toolbus.client((await api.post('/v1/keys', { name: 'Reader', scopes: ['read'] })).api_key);
  const paths = [
    address,
    `${address}/turns`,
    `${address}/messages`,
    '/v1/calls',
    `/v1/users/${marks.user_id}/connections`,
  ];
  const read = () => Promise.all(paths.map((path) => reader.get(path)));
  const [told, readEarlier] = [[await browser.post('/v1/turns', { input: mail.tool })], []];

  const [waiting] = told[0].calls.flatMap(pendingConnectionsOf);
  if (!waiting && mail.stored === 'nothing') throw new Error('No call awaited a connection.');
  if (waiting) {
    marks.connect_link = waiting.connect_url.slice(-24);
    readEarlier.push(await read(), await reader.get(`/v1/calls/${waiting.id}`));
    // The model now reads a history with a call that waits.
    if (mail.talksMeanwhile) told.push(await browser.post('/v1/turns', { input: 'Well?' }));
    told.push(await consent(toolbus, waiting.connect_url, marks.authorization_code));
    await until('a notification', () => notifications().length > 0);
  }
  await until('every call to end', async () =>
    (await api.get('/v1/calls?limit=200')).data.every((call) => call.finished_at),
  );
  const last = await browser.post('/v1/turns', { input: 'Goodbye' });
  return {
    'a browser': [told, await eventsUpTo(browser, address, last), await browser.get(address)],
    "a browser's history": await browser.get(`${address}/messages`),
    'a read key': [
      readEarlier,
      await read(),
      await eventsUpTo(reader, address, last),
      await reader.get('/v1/connectors/mail'),
    ],
    'a subscriber': notifications(),
    'the audit log': await api.get('/v1/audit?limit=200'),
  };
}

/** Gives what each reader got. It sets `marks.connect_link` if a call waits. */
async function useConnection(toolbus, api, marks, mail) {
  const service = await startService(api, marks, mail);
  const notifications = () => service.requests.filter(({ path }) => path === '/notify');
  try {
    await define(api, marks, mail, service.url);
    const seen = await talk(toolbus, api, marks, mail, notifications);
    const sent = JSON.stringify(
      service.requests.filter(({ path }) => path !== '/token' && path !== '/notify'),
    );
    if (!sent.includes(marks.access_token) && !sent.includes(marks.later_token))
      throw new Error('No call carried a token.');
    return seen;
  } finally {
    await service.stop();
  }
}

module.exports = { useConnection };
