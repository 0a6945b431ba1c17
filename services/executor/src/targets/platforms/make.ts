import type { MakeTarget } from '#contracts';
import { textOf } from '#json';
import { acknowledged, platformSender } from './platform';

const HOW_TO_ANSWER =
  'For a result, switch the scenario on and give it a Webhook response module that it reaches in time.';

export const make = platformSender<MakeTarget>({
  webhookOf: ({ url, api_key, headers }) => ({
    type: 'webhook',
    url,
    headers: { ...(api_key && { 'x-make-apikey': api_key }), ...headers },
  }),
  readSuccess: (reply) =>
    reply.output === null || reply.output === 'Accepted' ? acknowledged(reply, HOW_TO_ANSWER) : reply,
  isBusy: ({ httpStatus, output = null }) => httpStatus === 400 && /^Queue is full/i.test(textOf(output)),
  hints: {
    401: "Check the tool's api_key against the keys of the Make webhook.",
    410: 'Make has switched this webhook off. Attach it to a scenario.',
  },
});
