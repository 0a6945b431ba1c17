import type { NodeProgress, WorkflowProgress } from '#contracts';
import { type Json, type JsonObject, objectOf } from '#json';
import type { Payloads } from '../payloads';
import type { Conversation, Outcome, Run } from '../state';
import { redactorOf } from '../variables';
import { idleUntil } from '../waiting';
import { type PlannedNode, plannedNodes } from './open-run';
import { nodeCallId, readNodeOutput } from './run';

/** How a node stands. `idSeed` is the run's, or else its turn's id. */
export async function outcomeOfNode(
  payloads: Payloads,
  idSeed: string,
  { definition, state }: PlannedNode,
  isVisibleWanted = true,
): Promise<Outcome> {
  const {
    status,
    reused,
    error,
    calls: [call],
  } = state;
  return {
    status,
    reused,
    callId: call && (call.id ?? nodeCallId(idSeed, definition.id, 0)),
    output: await readNodeOutput(payloads, state, isVisibleWanted),
    error: error ? await payloads.read(error) : call?.outcome && (await payloads.read(call.outcome)).error,
  };
}

/** A run as the API shows it. */
export async function progressOf(
  { state, payloads }: Conversation,
  turnId: string,
  run: Run,
): Promise<WorkflowProgress> {
  const plan = await payloads.read(run.plan);
  const shown = await Promise.all(
    [...plannedNodes(plan, run)].map(async ([id, node]): Promise<[string, Json]> => {
      const { status, output, callId, error, reused } = await outcomeOfNode(
        payloads,
        run.idSeed ?? turnId,
        node,
        false,
      );
      const { loop, waitUntil } = node.state;
      const progress: NodeProgress = {
        status,
        output: output.full,
        output_omitted: loop?.isOutputOmitted,
        call_id: callId,
        error,
        items: loop && { ...loop.counts },
        wait_until: waitUntil,
        reused,
      };
      return [id, progress as Json];
    }),
  );
  const redact = redactorOf(await payloads.read(state.variables));
  return {
    name: plan.workflow.name,
    version: plan.workflow.version,
    input: redact.json((await payloads.read(run.input)).full) as JsonObject,
    output: run.output ? await payloads.read(run.output) : null,
    nodes: objectOf(shown) as WorkflowProgress['nodes'],
    wait_until: state.turn?.run === run ? idleUntil(state) : undefined,
    resume_of: run.resumeOf,
    schedule: state.context.schedule,
    calls_omitted: run.omittedCalls,
  };
}
