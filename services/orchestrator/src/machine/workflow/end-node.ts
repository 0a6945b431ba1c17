import { type Call, type CallStatus, LIMITS, type Synthesis } from '#contracts';
import { startOf } from '../../messages/message';
import { bytesOf, jsonBytes, type Ref } from '../payloads';
import type { Conversation, Ending, OpenCall, Run } from '../state';

const QUOTED_CHARS = 2000;
/** What a call may take beside its output, for its event still to serve as the record of that output. */
const CALL_OVERHEAD_BYTES = 4096;

interface EndedCall {
  call: Call;
  /** The event that holds the call. */
  stored: Ref<Call>;
  synthesis: Synthesis;
  ending: Ending | undefined;
}

export function setNodeStatus(run: Run, { node }: OpenCall, status: CallStatus): void {
  const state = node && run.nodes[node.position];
  if (state) state.status = status;
}

/** Records the outcome of a node's call. */
export async function endNode(
  { payloads }: Conversation,
  run: Run,
  { position, index }: NonNullable<OpenCall['node']>,
  ended: EndedCall,
): Promise<void> {
  const { call, stored, synthesis, ending } = ended;
  const node = run.nodes[position];
  if (!node) return;
  node.status = call.status === 'dry_run' ? 'skipped' : call.status;
  run.ending ??= ending;
  if (call.status === 'dry_run') return;

  if (call.status !== 'succeeded') {
    node.calls[index] = { outcome: payloads.store('node_outcome', { output: null, error: call.error }) };
    const definition = (await payloads.read(run.plan)).nodes[position]?.definition;
    // In the words that a model may read, because it may be a model that has called the workflow.
    const message = `The node "${definition?.id}" did not succeed. ${startOf(synthesis.model_content, QUOTED_CHARS)}`;
    if (definition?.on_error !== 'continue') run.failure ??= { code: 'node_failed', message };
    return;
  }

  const { visible_output: visible } = synthesis;
  const outputBytes = jsonBytes(call.output);
  const total = run.outputBytes + outputBytes + (visible === undefined ? 0 : jsonBytes(visible));
  if (total > LIMITS.turnCallsBytes) {
    const message = `The outputs of a run may take ${LIMITS.turnCallsBytes} bytes together.`;
    run.failure ??= { code: 'too_large', message };
    return;
  }
  run.outputBytes = total;
  const isMostlyOutput = bytesOf(stored) <= outputBytes + CALL_OVERHEAD_BYTES;
  node.calls[index] = {
    outcome: isMostlyOutput ? stored : payloads.store('node_outcome', { output: call.output }),
    visibleOutput: visible === undefined ? undefined : payloads.store('json', visible),
  };
}
