import { object, string } from '../agents/stage';

export const REFUND = {
  parameters: object({ order_id: string, amount: { type: 'number' } }),
  once: { key: '{input.order_id}' },
};
export const ORDER = { order_id: 'A-1042', amount: 5 };

/** A model that makes the call once for each message of the user, and then says what it was told. */
export function callsThenReports(name: string, args: unknown) {
  return ({ messages, tools }: any) =>
    messages.at(-1).role === 'tool' || !tools
      ? messages.at(-1).content
      : { calls: [{ name, arguments: args }] };
}

export function overMcp(api: { post: any }, name: string, args: unknown) {
  const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name, arguments: args } };
  return api.post('/mcp', message, { accept: 'application/json, text/event-stream' });
}
