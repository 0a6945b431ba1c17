// Workflow runs, whether a client started them or a call did.

/** A node that stands for a model is a call too, but not one of a tool. */
const isModelNode = (call) => call.tool === 'note';

const isLooping = ({ workflow }) => 'each' in workflow.nodes;
const finishedRuns = (turns) => turns.flatMap(({ finished }) => (finished?.workflow ? [finished] : []));

function* checkWorkflows({ turns, calls, asks, turnWith }) {
  const runs = finishedRuns(turns).filter((run) => !isLooping(run));
  const refs = new Set();
  for (const run of runs) {
    const { ref } = run.workflow.input;
    if (refs.has(ref)) yield ['made twice', `The workflow ran twice for ${ref}`];
    refs.add(ref);
    const fault = runFault(run);
    if (fault) yield ['wrong ending', `Run ${run.id} (${ref}) ${fault}`];
  }
  for (const call of calls.filter(({ tool, attempts }) => tool.startsWith('run_') && attempts.length > 0)) {
    if (call.status !== 'succeeded' || !refs.has(call.arguments.ref))
      yield ['lost', `Call ${call.id} is ${call.status}, without the result of its run`];
  }
  for (const { told } of asks.filter(({ kind, told }) => kind === 'run' && told)) {
    if (JSON.stringify(told.nodes) !== JSON.stringify(turnWith(told.id)?.finished?.workflow.nodes))
      yield ['outcome changed', `Run ${told.id} is not as its client was told`];
  }
}

/** Every node goes on after an error, so no fault is a reason for a run to fail or leave one out. */
function runFault({ status, error, calls, workflow: { nodes } }) {
  if (status !== 'completed') return `is ${status}: ${error?.message}`;
  const ordered = Object.values(nodes).map((node) => node.call_id);
  if (String(ordered.toSorted()) !== String(calls.map(({ id }) => id).sort()))
    return 'has not one call for each node';
  return nodes.note.status === 'succeeded' ? undefined : `has a model node that is ${nodes.note.status}`;
}

module.exports = { checkWorkflows, finishedRuns, isLooping, isModelNode };
