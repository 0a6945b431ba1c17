import type { Change } from './change';
import type { ActiveTurn } from './state';

/** Notes that the running turn has begun or ceased to wait for a person or a time. */
export function timeWait({ now }: Change, turn: ActiveTurn, isWaiting: boolean): void {
  turn.waitedMs = waitedMsOf(turn, now) || undefined;
  turn.waitingSince = isWaiting ? now.getTime() : undefined;
}

export function waitedMsOf({ waitedMs = 0, waitingSince }: Partial<ActiveTurn>, now: Date): number {
  return waitedMs + (waitingSince === undefined ? 0 : now.getTime() - waitingSince);
}
