// The model and the webhook. Both answer at once, unless a query asks for one of these:
// `wait` (ms before the reply), `pause` (ms after a stream's first word), `hang` (until /release).
const { createServer } = require('node:http');
const { tokenOf } = require('../workload');
const { streamedReply, wholeReply } = require('./chat');

const counts = { model: 0, webhook: 0, hanging: 0 };
let hanging;

function send(response, body, type = 'application/json') {
  response.writeHead(200, { 'content-type': type, 'content-length': Buffer.byteLength(body) }).end(body);
}

function complete(request, response, { pause }) {
  if (!request.stream) return send(response, wholeReply(request));
  const events = streamedReply(request);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (!pause) return response.end(events.join(''));
  response.write(events.shift());
  setTimeout(() => response.end(events.join('')), Number(pause));
}

function after(wait, reply) {
  if (wait) setTimeout(reply, Number(wait));
  else reply();
}

const ROUTES = {
  '/v1/chat/completions'(body, response, query) {
    counts.model++;
    const request = JSON.parse(body);
    after(query.wait, () => complete(request, response, query));
  },
  '/orders'(body, response, query) {
    counts.webhook++;
    const { order } = JSON.parse(body);
    const reply = () => send(response, JSON.stringify({ order, status: 'shipped' }));
    if (query.hang && hanging) counts.hanging = hanging.push(reply);
    else after(query.wait, reply);
  },
  '/inbox'(body, response) {
    counts.webhook++;
    const { owner } = JSON.parse(body);
    if (response.req.headers.authorization !== `Bearer ${tokenOf(owner)}`)
      throw new Error(`The token is not that of ${owner}.`);
    send(response, '{"unread":3}');
  },
  '/counts': (_body, response) => send(response, JSON.stringify(counts)),
  '/hang'(_body, response) {
    hanging = [];
    send(response, '{}');
  },
  '/release'(_body, response) {
    for (const reply of hanging) reply();
    hanging = undefined;
    counts.hanging = 0;
    send(response, '{}');
  },
};

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  let body = '';
  request.setEncoding('utf8').on('data', (text) => (body += text));
  request.on('end', () => {
    const [path, query] = request.url.split('?');
    try {
      ROUTES[path](body, response, query ? Object.fromEntries(new URLSearchParams(query)) : {});
    } catch (error) {
      response.writeHead(400).end(`${path}: ${error.message}`);
    }
  });
}).listen({ host: '127.0.0.1', port: Number(process.env.PORT), backlog: 8192 }, () =>
  console.log('Listening'),
);
