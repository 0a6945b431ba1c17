import { LIMITS, type Turn } from '#contracts';
import { cutToFit } from '../../machine/output';
import { jsonBytes } from '../../machine/payloads';
import { shortenedCall } from '../../machine/turn-view';

/** Leaves room in a message for the rest of a reply. */
const READABLE_BYTES = LIMITS.busMessageBytes - 1024 * 1024;

/** Format 1 could store a turn that no reply can carry. Such a one is shown within today's limits. */
export function fitTurn(turn: Turn, storedText: string): Turn {
  if (Buffer.byteLength(storedText) <= READABLE_BYTES) return turn;
  let room: number = LIMITS.turnCallsBytes;
  const calls = turn.calls.map((call) => ((room -= jsonBytes(call)) >= 0 ? call : shortenedCall(call, 0)));
  let nodesRoom: number = LIMITS.turnCallsBytes;
  const nodes = Object.entries(turn.workflow?.nodes ?? {}).map(([id, node]) => [
    id,
    (nodesRoom -= jsonBytes(node)) >= 0 ? node : { ...node, output: null },
  ]);
  const workflow = turn.workflow && { ...turn.workflow, nodes: Object.fromEntries(nodes) };
  return { ...turn, output: cutToFit(turn.output, LIMITS.turnOutputBytes), calls, workflow };
}
