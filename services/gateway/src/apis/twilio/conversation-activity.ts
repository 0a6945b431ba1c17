import type { ConversationEvent } from '#contracts';

const REMEMBERED_TURNS = 64;

/** What a caller is waiting for: an answer, calls that outlive their turn, or nothing. */
export type Awaited = 'answer' | 'background' | 'nothing';

/** The turns and calls of a conversation that have yet to finish. */
export class ConversationActivity {
  private requestCount = 0;
  private readonly openTurns = new Set<string>();
  /** A turn's end can overtake the reply to the request that made it. */
  private finishedTurns: string[] = [];
  private readonly turnOfOpenCall = new Map<string, string>();

  get awaited(): Awaited {
    if (this.requestCount > 0 || this.openTurns.size > 0) return 'answer';
    return this.hasOpenCall() ? 'background' : 'nothing';
  }

  hasOpenCall(turnId?: string): boolean {
    return [...this.turnOfOpenCall.values()].some((id) => id === (turnId ?? id));
  }

  receive({ name, turn_id, data }: ConversationEvent): void {
    if (name === 'turn.started') this.openTurns.add(turn_id);
    else if (name === 'call.started') this.turnOfOpenCall.set(data.id as string, turn_id);
    else if (name === 'call.finished') this.turnOfOpenCall.delete(data.id as string);
    else if (name === 'turn.finished') {
      this.openTurns.delete(turn_id);
      this.finishedTurns = [...this.finishedTurns.slice(-REMEMBERED_TURNS), turn_id];
    }
  }

  /** For a request that the caller waits on. Call what it gives once the request has ended. */
  beginRequest(): () => void {
    this.requestCount++;
    return () => void this.requestCount--;
  }

  expectTurn(id: string): void {
    if (!this.finishedTurns.includes(id)) this.openTurns.add(id);
  }
}
