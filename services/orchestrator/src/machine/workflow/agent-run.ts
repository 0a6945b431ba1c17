import { derivedId, type Failure, type Setup, type WorkflowSetup } from '#contracts';
import { entriesOf, objectOf, runAtOnce, textOf } from '#json';
import { checkValueAsync, declaredParameterNames, describeProblems } from '#schema';
import { combine, derive, hiddenValuesIn, maskMessage } from '#visibility';
import type { ContentPart } from '../../messages/history-message';
import type { Change } from '../change';
import { completed, failed, finishTurn } from '../finish-turn';
import type { ActiveTurn } from '../state';
import { effectiveVariables, markVariables } from '../variables';
import { messageInput } from './message-input';
import { nestingRefusal, newRun } from './run';

/** The agent can change while a turn is queued. */
const NO_MODEL: Failure = {
  code: 'invalid_answer',
  message: "The turn's output_schema is for a model's answer, and its agent now runs a workflow.",
};

/** Has an agent that is a workflow answer the user's last message. */
export async function beginAgentRun(
  change: Change,
  turn: ActiveTurn,
  { agent, marks }: Setup,
  workflow: WorkflowSetup,
  message: ContentPart[],
): Promise<void> {
  const { state, payloads } = change;
  // A late result from before a hand-off is no reason to act on the same message again.
  if (turn.depth > 0 && turn.steps === 0) return finishTurn(change, turn, completed('silent'));
  const { name: workflowName, parameters = {} } = workflow.definition;
  const refusal = turn.outputSchema ? NO_MODEL : nestingRefusal(state.nestedIn, `workflow ${workflowName}`);
  if (refusal) return finishTurn(change, turn, failed(refusal));

  await markVariables(change, marks);
  const variables = effectiveVariables(await payloads.read(state.variables), agent?.variables);
  const declared = new Set(declaredParameterNames(parameters));
  const fromMessage = messageInput(message, parameters, variables.full);
  const input = derive(variables, (values) => {
    const filled = entriesOf(values).filter(([name]) => !fromMessage.has(name) && declared.has(name));
    return objectOf([...fromMessage, ...filled]);
  });
  const problems = await checkValueAsync(parameters, input.full);
  if (problems.length > 0) {
    // A model may read the error, as the client or through a node.
    const hidden = hiddenValuesIn('{input}', combine([['input', input]]));
    const faults = textOf(runAtOnce(maskMessage(describeProblems(problems), hidden)));
    const detail = `The turn's input and variables do not fit the workflow's parameters: ${faults}`;
    return finishTurn(change, turn, failed({ code: 'invalid_arguments', message: detail }));
  }
  turn.run = newRun(payloads, workflow, input, {
    agentVariables: agent?.variables,
    timeZone: agent?.time_zone,
  });
  // A turn's id can recur once its first conversation has been deleted.
  turn.run.idSeed = derivedId(turn.id, state.id);
}
