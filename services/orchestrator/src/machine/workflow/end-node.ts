import {
  type Call,
  type CallStatus,
  type Failure,
  LIMITS,
  type Synthesis,
  type WorkflowNode,
} from '#contracts';
import type { Json } from '#json';
import type { Restricted } from '#visibility';
import { startOf } from '../../messages/message';
import type { Change } from '../change';
import { bytesOf, jsonBytes, type Payloads, type Ref } from '../payloads';
import type { ActiveTurn, Conversation, Ending, OpenCall, Run, RunNode } from '../state';
import { cancelPendingItems, recordItem } from './loops/item-counts';
import { keepOrOmitCall } from './loops/listed-calls';
import type { PlannedNode } from './open-run';

const QUOTED_CHARS = 2000;
/** What a call may take beside its output, for its event still to serve as the record of that output. */
const CALL_OVERHEAD_BYTES = 4096;

interface EndedCall extends NonNullable<OpenCall['node']> {
  open: OpenCall;
  call: Call;
  /** The event that holds the call. */
  stored: Ref<Call>;
  synthesis: Synthesis;
  ending: Ending | undefined;
  /** The earlier run's call that it takes the place of. */
  resumes: string | undefined;
}

export function setNodeStatus(run: Run, { node }: OpenCall, status: CallStatus): void {
  const state = node && run.nodes[node.position];
  if (state && !state.loop) state.status = status;
}

/** Records the outcome of a node's call, or of an item's. */
export async function endNodeCall(
  change: Change,
  turn: ActiveTurn,
  run: Run,
  ended: EndedCall,
): Promise<void> {
  const { payloads } = change;
  const { position, index, open, call, stored, synthesis } = ended;
  const node = run.nodes[position];
  const definition = (await payloads.read(run.plan)).nodes[position]?.definition;
  if (!node || !definition) return;
  run.ending ??= ended.ending;
  const hasSucceeded = call.status === 'succeeded';
  const hasFailed = !hasSucceeded && call.status !== 'dry_run';
  const output = hasSucceeded ? { full: call.output, visible: synthesis.visible_output } : { full: null };
  const reused = (hasSucceeded && ended.resumes !== undefined && call.repeat_of !== undefined) || undefined;
  // In the words that a model may read, because it may be a model that has called the workflow.
  if (hasFailed) noteFailure(run, definition, synthesis.model_content, node.loop && index);

  if (node.loop) {
    const outcome = { status: call.status, callId: call.id, output, error: call.error, reused };
    recordItem(change, run, 'open', { turnId: turn.id, position, index, outcome });
    if (!node.loop.isListed) {
      keepOrOmitCall(change.state, turn, run, open, call);
      payloads.forget(stored);
    }
    const wasWithdrawn = open.withdrawn && call.status === 'cancelled';
    if (hasFailed && !wasWithdrawn && definition.on_error !== 'continue')
      node.error ??= payloads.store(
        'failure',
        call.error ?? { code: call.status, message: `An item was ${call.status}.` },
      );
    return;
  }
  node.status = call.status === 'dry_run' ? 'skipped' : call.status;
  node.reused = reused;
  const outputBytes = hasSucceeded ? jsonBytes(call.output) : 0;
  if (hasFailed)
    node.calls[0] = { outcome: payloads.store('node_outcome', { output: null, error: call.error }) };
  else if (hasSucceeded && countOutput(run, outputBytes + visibleBytesOf(output))) {
    const isMostlyOutput = bytesOf(stored) <= outputBytes + CALL_OVERHEAD_BYTES;
    node.calls[0] = {
      outcome: isMostlyOutput ? stored : payloads.store('node_outcome', { output: call.output }),
      visibleOutput: storeVisible(payloads, output),
    };
  }
}

/** For a loop or a wait that cannot start, and so has no call to fail. */
export function failNode(
  { payloads }: Conversation,
  run: Run,
  { definition, state }: PlannedNode,
  error: Failure,
): void {
  Object.assign(state, {
    status: 'failed',
    error: payloads.store('failure', error),
  } satisfies Partial<RunNode>);
  if (state.loop) cancelPendingItems(state.loop);
  noteFailure(run, definition, error.message);
}

/** Counts an output against the run's limit. Past that it fails the run, and gives false. */
export function countOutput(run: Run, bytes: number): boolean {
  if (run.outputBytes + bytes > LIMITS.turnCallsBytes) {
    const message = `The outputs of a run may take ${LIMITS.turnCallsBytes} bytes together.`;
    run.failure ??= { code: 'too_large', message };
    return false;
  }
  run.outputBytes += bytes;
  return true;
}

export function visibleBytesOf({ visible }: Restricted): number {
  return visible === undefined ? 0 : jsonBytes(visible);
}

export function storeVisible(payloads: Payloads, { visible }: Restricted): Ref<Json> | undefined {
  return visible === undefined ? undefined : payloads.store('json', visible);
}

function noteFailure(run: Run, { id, on_error }: WorkflowNode, cause: string, index?: number): void {
  if (on_error === 'continue') return;
  const where = index === undefined ? '' : ` for the item at index ${index}`;
  run.failure ??= {
    code: 'node_failed',
    message: `The node "${id}" did not succeed${where}. ${startOf(cause, QUOTED_CHARS)}`,
  };
}
