// The checker reads only the evidence of a run, and uses none of the product's code.
const { checkBilling, checkUserBilling } = require('./billing');
const { checkLosses, checkTokens } = require('./connections');
const { checkDeliveries } = require('./deliveries');
const { checkEvents } = require('./events');
const { indexed } = require('./indexed');
const { checkInsights } = require('./insights');
const { checkLoops, checkSchedules } = require('./loops');
const { checkUnknowns } = require('./unknowns');
const { checkWork } = require('./work');
const { checkWorkflows } = require('./workflows');

function* checkHealth({ clientErrors, modelRefusals, deadLetters, deadReplicas }) {
  for (const error of clientErrors) yield ['error', `A client met ${error}`];
  for (const refusal of modelRefusals) yield ['error', `The model refused a request: ${refusal}`];
  for (const { subject, error } of deadLetters) yield ['error', `A dead letter on ${subject}: ${error}`];
  for (const service of deadReplicas) yield ['error', `A replica of ${service} died of no fault`];
}

const CHECKS = [
  checkWork,
  checkWorkflows,
  checkLoops,
  checkSchedules,
  checkDeliveries,
  checkTokens,
  checkLosses,
  checkBilling,
  checkUserBilling,
  checkInsights,
  checkEvents,
  checkUnknowns,
  checkHealth,
];

/** Gives each broken promise as `{rule, detail}`. */
function check(evidence) {
  const facts = indexed(evidence);
  return CHECKS.flatMap((each) => [...each(facts)]).map(([rule, detail]) => ({ rule, detail }));
}

module.exports = { check };
