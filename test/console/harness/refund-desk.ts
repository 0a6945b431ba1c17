import { fakeEndpoint, fakeModel, type TestToolbus } from '#testing';
import { using } from './using';

export const PROMPT = 'Refund what the customer paid.';
export const HARMFUL_PROMPT = 'Refund ten times what the customer paid.';
export const ASK = 'Refund order A-1, please';

export const REFUND_CASE = {
  name: 'Refund',
  turns: [{ input: ASK, expect: { calls: [{ tool: 'refund', arguments: { order: 'A-1', amount: 20 } }] } }],
  results: [{ tool: 'refund', output: { paid: true } }],
};
export const GREETING_CASE = { name: 'Greeting', turns: [{ input: 'Hello', expect: { calls: [] } }] };

/** A tenant whose agent `desk` refunds through a webhook, by as much as its prompt says. */
export async function refundDesk(
  toolbus: TestToolbus,
  beforeReply: (request: any) => unknown = () => undefined,
) {
  const tenant = await toolbus.tenant();
  const webhook = await using(fakeEndpoint({ body: { paid: true } }));
  const model = await using(
    fakeModel(async (request) => {
      await beforeReply(request);
      const last = request.messages.at(-1);
      if (last.role === 'tool') return 'It is refunded.';
      if (!last.content.includes('Refund order')) return 'How can I help?';
      const amount = request.messages[0].content.includes('ten times') ? 200 : 20;
      return { calls: [{ name: 'refund', arguments: { order: 'A-1', amount } }] };
    }),
  );
  await tenant.put('/v1/models/main', model.definition);
  await tenant.put('/v1/tools/refund', {
    target: { type: 'webhook', url: webhook.url },
    parameters: { type: 'object', properties: { order: { type: 'string' }, amount: { type: 'number' } } },
  });
  const agent = { model: 'main', prompt: PROMPT, tools: ['refund'] };
  await tenant.put('/v1/agents/desk', agent);
  return { tenant, webhook, agent };
}
