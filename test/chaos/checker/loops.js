// Runs that wait and loop: those that clients resume, and those that a schedule starts.
const { groupBy, tookEffect } = require('./indexed');
const { finishedRuns, isLooping } = require('./workflows');

/** A scheduled run has no `ref` in its input. */
const refOf = ({ workflow, conversation_id }) => workflow.input.ref ?? `schedule.${conversation_id}`;

/** That nothing is sent or counted twice is checked for every call. */
function* checkLoops(facts) {
  const runs = finishedRuns(facts.turns).filter(isLooping);
  for (const [ref, chain] of groupBy(runs, refOf)) {
    if (groupBy(chain, ({ workflow }) => workflow.resume_of).size < chain.length)
      yield ['made twice', `${ref} was started, or one of its runs resumed, more than once`];
    yield* checkWait(ref, chain, facts);
    const [last] = chain.filter(({ id }) => !chain.some(({ workflow }) => workflow.resume_of === id));
    if (last.status === 'completed') yield* checkItems(ref, last, chain, facts);
    else yield ['wrong ending', `Run ${last.id} (${ref}) is ${last.status}: ${last.error?.message}`];
  }
}

function* checkWait(ref, chain, { requestsFor }) {
  const times = new Set(chain.flatMap(({ workflow }) => workflow.nodes.pause.wait_until ?? []));
  if (times.size > 1) yield ['made twice', `${ref} waited ${times.size} times`];
  const [until] = times;
  const requests = chain[0].workflow.input.items.flatMap((item) => requestsFor(`${ref}.${item}`));
  if (requests.some(({ at }) => !(at >= Date.parse(until))))
    yield ['too early', `An item of ${ref} was sent before its wait had ended`];
}

function* checkItems(ref, last, chain, { requestsFor }) {
  const { input, nodes } = last.workflow;
  const calls = chain.flatMap((run) => run.calls);
  for (const [index, item] of input.items.entries()) {
    const own = calls.filter((call) => call.arguments.ref === `${ref}.${item}`);
    if (own.some(({ status }) => status === 'unknown')) continue;
    const effect = requestsFor(`${ref}.${item}`).find(tookEffect);
    const mayFail = last.workflow.schedule && own.some(({ status }) => status === 'failed');
    if (!effect && !mayFail) yield ['lost', `Item ${index} of ${ref} had no effect`];
    else if (nodes.each.output[index]?.receipt !== effect?.receipt)
      yield ['untrue outcome', `Item ${index} of ${ref} has another output than the endpoint gave`];
  }
}

function* checkSchedules({ dueTimes, turns, turnWith }) {
  const started = dueTimes.filter(({ id }) => id);
  for (const [dueAt, { length }] of groupBy(started, ({ due_at }) => due_at))
    if (length > 1) yield ['made twice', `The due time ${dueAt} has ${length} runs`];
  for (const { id, due_at } of started) {
    if (!turnWith(id)) yield ['lost', `The run ${id} of the due time ${due_at} is gone`];
    else if (turnWith(id).finished?.created_at < due_at)
      yield ['too early', `Run ${id} began before ${due_at}`];
  }
  for (const { due_at, error } of dueTimes.filter(({ id, error }) => !id && error?.code !== 'missed'))
    yield ['lost', `The due time ${due_at} started nothing: ${error?.message}`];
  const ids = new Set(started.map(({ id }) => id));
  for (const { id, workflow } of finishedRuns(turns))
    if (workflow.schedule && !ids.has(id)) yield ['made twice', `Run ${id} belongs to no due time`];
}

module.exports = { checkLoops, checkSchedules };
