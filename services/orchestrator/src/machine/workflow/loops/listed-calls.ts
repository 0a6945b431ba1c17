import { type Call, LIMITS, mayHaveTakenEffect } from '#contracts';
import type { ActiveTurn, ConversationState, Loop, OpenCall, Run } from '../../state';

const SAMPLES_OF_A_KIND = 20;

/** Whether the run's turn has room for all the calls of this loop too. */
export function hasRoomToList(run: Run, { counts }: Loop): boolean {
  const listed = run.nodes.reduce((sum, { loop }) => sum + (loop?.isListed ? loop.counts.total : 0), 0);
  return listed + counts.pending <= LIMITS.listedItems;
}

/**
 * For a large loop's call that has ended. The turn keeps the first few of each kind, so its calls still show
 * whether anything is in doubt and whether anything has taken effect.
 */
export function keepOrOmitCall(
  state: ConversationState,
  turn: ActiveTurn,
  run: Run,
  { position }: OpenCall,
  call: Call,
): void {
  const sampled = (run.sampledCalls ??= {});
  const kind = mayHaveTakenEffect(call) ? `${call.status} with effect` : call.status;
  const count = sampled[kind] ?? 0;
  if (count < SAMPLES_OF_A_KIND) {
    sampled[kind] = count + 1;
    return;
  }
  run.omittedCalls = (run.omittedCalls ?? 0) + 1;
  turn.calls.splice(position, 1);
  for (const open of state.calls) if (open.turnId === turn.id && open.position > position) open.position--;
}
