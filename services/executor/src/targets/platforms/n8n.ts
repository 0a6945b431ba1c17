import type { N8nTarget } from '#contracts';
import { jsonEquals } from '#json';
import { acknowledged, platformSender } from './platform';

const STARTED = { message: 'Workflow was started' };
const HOW_TO_ANSWER =
  'For a result, set Respond in the Webhook node to "When Last Node Finishes", or make sure that the workflow reaches a Respond to Webhook node.';
const CHECK_CREDENTIALS = "Check the tool's credentials against the Webhook node's authentication.";

export const n8n = platformSender<N8nTarget>({
  webhookOf: (target) => ({ ...target, type: 'webhook' }),
  readSuccess: (reply) =>
    reply.output === null || jsonEquals(reply.output, STARTED) ? acknowledged(reply, HOW_TO_ANSWER) : reply,
  hints: {
    401: CHECK_CREDENTIALS,
    403: CHECK_CREDENTIALS,
    404: "Check that the n8n workflow is published, that the URL is its production one, and that the Webhook node has the tool's method.",
  },
});
