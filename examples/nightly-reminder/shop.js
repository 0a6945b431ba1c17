// Stands in for a shop. It sends every reminder that it is asked for, even the same one twice.
const { createServer } = require('node:http');
const { json } = require('node:stream/consumers');
const { setTimeout: sleep } = require('node:timers/promises');

const { SHOP_PORT = '8091', SHOP_MAIL_MS = '1000' } = process.env;

const invoices = Array.from({ length: 30 }, (_, index) => ({
  number: `A-${1001 + index}`,
  email: `customer${index + 1}@example.com`,
  amount: `${20 + index * 5} EUR`,
  paid: index % 3 === 2,
}));
const reminders = [];

async function answer(request) {
  const route = `${request.method} ${request.url}`;
  if (route === 'GET /unpaid') return [200, { invoices: invoices.filter(({ paid }) => !paid) }];
  if (route === 'GET /reminders') return [200, { reminders }];
  if (route !== 'POST /reminders') return [404, { error: 'Use /unpaid or /reminders.' }];
  const { invoice, to, text } = await json(request);
  reminders.push({ invoice, to });
  console.log(`To ${to}: ${text}`);
  await sleep(Number(SHOP_MAIL_MS));
  return [200, { sent_to: to }];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch(() => [400, { error: 'Send a JSON object.' }]);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
});
server.listen(Number(SHOP_PORT), '127.0.0.1', () => {
  console.log(`The shop is at http://127.0.0.1:${server.address().port}`);
});
