// What billing holds, against the calls that ran and the requests that the model answered.
const { isModelNode } = require('./workflows');

const sum = (items, amountOf) => items.reduce((total, item) => total + amountOf(item), 0);

function* checkBilling({ tenants, calls: all, ledger, reservations, modelAnswers }) {
  const calls = all.filter((call) => !isModelNode(call));
  for (const { id } of reservations) yield ['open reservation', `Reservation ${id} was never settled`];
  const counted = new Map(ledger.map((entry) => [entry.id, entry.tool_calls]));
  for (const { id, attempts } of calls) {
    const [due, count] = [Math.min(attempts.length, 1), counted.get(id) ?? 0];
    if (count !== due)
      yield ['call count', `Call ${id} had ${attempts.length} attempts, and counts ${count} times`];
  }
  for (const { name, id, limits, usage } of tenants) {
    const started = calls.filter((call) => call.tenant === name && call.attempts.length > 0).length;
    if (usage.tool_calls !== started)
      yield ['call count', `${name} started ${started} calls, and is billed ${usage.tool_calls}`];
    if (started > limits.tool_calls_per_month)
      yield ['over limit', `${name} started ${started} calls of ${limits.tool_calls_per_month}`];

    // A generation that was lost or stopped counts as an estimate, whether or not its request arrived.
    const estimated = sum(ledger, (entry) =>
      entry.tenant_id === id && entry.estimated ? entry.model_calls : 0,
    );
    const answered = modelAnswers[name] ?? 0;
    if (usage.model_calls < answered || usage.model_calls - estimated > answered) {
      yield [
        'model count',
        `${name} had ${answered} answers, and is billed ${usage.model_calls} with ${estimated} estimates`,
      ];
    }
  }
}

/** A user's work is that of the visitors who gave their id, whatever Toolbus has stored. */
function* checkUserBilling({ tenants, calls, plannedAnswers, visitorOf }) {
  const startedCalls = calls.filter((call) => !isModelNode(call) && call.attempts.length > 0);
  for (const { account, limits, usage } of tenants.flatMap(({ users }) => users)) {
    const isTheirs = (ref = '') => visitorOf(ref).account === account;
    const started = startedCalls.filter((call) => isTheirs(call.arguments.ref)).length;
    if (usage.tool_calls !== started)
      yield ['call count', `${account} started ${started} calls, and is billed ${usage.tool_calls}`];
    if (started > limits.tool_calls_per_month)
      yield ['over limit', `${account} started ${started} calls of ${limits.tool_calls_per_month}`];
    // Speech and model nodes name no visitor, so this is only a lower bound.
    const answered = plannedAnswers.filter(isTheirs).length;
    if (usage.model_calls < answered)
      yield ['model count', `${account} had ${answered} answers, and is billed ${usage.model_calls}`];
  }
}

module.exports = { checkBilling, checkUserBilling };
