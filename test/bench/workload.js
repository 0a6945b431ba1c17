// The turn that every system runs. An order's number passes through each step, so a mix-up shows in the answer.
module.exports = {
  PROMPT: 'You answer questions about orders for a bookshop. Look each order up before you answer.',
  TOOL: {
    name: 'find_order',
    description: 'Gives the status of an order',
    parameters: {
      type: 'object',
      properties: { order: { type: 'string' } },
      required: ['order'],
      additionalProperties: false,
    },
  },
  /** As long as a large provider's access token. */
  tokenOf: (owner) => `token-of-${owner}-`.padEnd(250, 'x'),
  questionAbout: (order) => `Where is order ${order}?`,
  answerAbout: (order, status = 'shipped') => `Order ${order} has ${status}.`,
};
