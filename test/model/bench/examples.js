const Ajv = require('ajv');
const { missOf } = require('./score');

const EXAMPLES_PER_TOOL = 3;

const ajv = new Ajv({ strict: false, validateFormats: false });

/**
 * The first questions of `pool` that are answered by one call of a tool of this name, with arguments that
 * fit its schema. One whose answer would also be right for this question is never taken.
 */
function examplesFor(question, { name, parameters }, pool) {
  const closed = { ...parameters, additionalProperties: false };
  return pool
    .filter(({ id, expected }) => id !== question.id && expected.length === 1 && expected[0].tool === name)
    .filter(({ calls }) => calls.every((call) => missOf(question, call)))
    .map(({ messages, calls }) => ({ input: messages.at(-1).content, arguments: calls[0].arguments }))
    .filter((example) => example.input !== question.messages.at(-1).content)
    .filter((example) => ajv.validate(closed, example.arguments))
    .slice(0, EXAMPLES_PER_TOOL);
}

module.exports = { examplesFor };
