// What the endpoint received, against what Toolbus says of each call.
const { isDeepStrictEqual } = require('node:util');
const { RESUMED_TOOL } = require('../load/definitions');
const { groupBy, hasEnded, tookEffect } = require('./indexed');

function* checkDeliveries(facts) {
  const { requests, tools, calls, callWith } = facts;
  // By the business key and not by the call's id, so that a second call for the same booking counts too.
  for (const [ref, copies] of groupBy(requests, (request) => request.ref)) {
    // Only a client's resuming may send again what the endpoint has turned down.
    const admitted = copies.filter((copy) =>
      copy.tool === RESUMED_TOOL ? tookEffect(copy) : copy.behaviour !== 'unauthorized',
    );
    if (admitted.length > 1 && !tools[copies[0].tool].idempotent)
      yield ['sent twice', `${copies[0].tool} ${ref} arrived ${admitted.length} times`];
    else if (copies.some(({ key }) => key !== copies[0].key))
      yield ['made twice', `${ref} arrived under several keys`];
  }
  for (const { key, callId, ref } of requests) {
    if (callWith(callId)?.arguments.ref !== ref)
      yield ['lost', `${ref} arrived as call ${key}, of which there is no record`];
  }
  const cancelled = new Set(facts.asks.flatMap((ask) => (ask.cancelled ? ask.ids : [])));
  // A run that fails withdraws what it has not sent.
  for (const { id, finished } of facts.turns)
    if (finished?.workflow && finished.status === 'failed') cancelled.add(id);
  for (const call of calls.filter((each) => tools[each.tool] && hasEnded(each))) {
    const fault = call.repeat_of
      ? repeatFault(call, facts)
      : outcomeFault(call, facts, cancelled.has(call.turn_id ?? call.id));
    if (fault) yield ['untrue outcome', `Call ${call.id} is ${call.status}, but ${fault}`];
  }
}

function repeatFault(repeat, { callWith, requestsOf }) {
  const first = callWith(repeat.repeat_of);
  if (repeat.attempts.length + requestsOf(repeat.id).length > 0) return 'it is a repeat, and was sent';
  if (first?.arguments.ref !== repeat.arguments.ref || first.tenant !== repeat.tenant)
    return 'it repeats no call of its intent';
  if (repeat.error?.code === 'repeated_call')
    return first.status === 'unknown' ? undefined : 'its first call is not in doubt';
  return isDeepStrictEqual([repeat.status, repeat.output], [first.status, first.output])
    ? undefined
    : 'its first call ended otherwise';
}

function outcomeFault(call, { requestsOf, decisionsOn, tools }, wasCancelled) {
  const requests = requestsOf(call.id);
  const [decision] = decisionsOn(call.id);
  if (requests.length > call.attempts.length)
    return `${requests.length} requests came of ${call.attempts.length} attempts`;
  if (
    tools[call.tool].approval &&
    requests.some(({ at }) => decision?.verdict !== 'approve' || at < decision.at)
  ) {
    return 'it was sent without approval';
  }
  if (call.status === 'unknown') return undefined;
  if (call.status === 'succeeded') {
    const isBacked = requests.some(
      ({ behaviour, receipt }) => behaviour === 'answer' && receipt === call.output?.receipt,
    );
    return isBacked ? undefined : 'the endpoint never gave its output';
  }
  if (requests.some(tookEffect)) return 'it took effect';
  if (call.status === 'rejected') return decision?.verdict === 'reject' ? undefined : 'nobody rejected it';
  if (call.status === 'cancelled') return wasCancelled ? undefined : 'nobody cancelled it';
  if (
    call.attempts.length === 1 &&
    requests[0]?.behaviour === 'unauthorized' &&
    call.error?.code === 'http_error'
  )
    return 'it was not sent again after a 401';
  const isOverBudget = call.error?.code === 'budget_exceeded' && call.tenant === 'capped';
  return requests.length > 0 || isOverBudget
    ? undefined
    : `the endpoint never failed (${call.error?.message})`;
}

module.exports = { checkDeliveries };
