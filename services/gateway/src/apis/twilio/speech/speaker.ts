import type { ConversationEvent, Turn } from '#contracts';
import { Playlist } from './playlist';

const REMEMBERED_TURNS = 64;

/** Stops a turn, and keeps only the start of its output in the history. */
export interface Cut {
  turn_id: string;
  heard: string;
}

export interface SpeakerOutput {
  send(token: string, last: boolean): void;
  cut(cut: Cut): void;
}

interface SpokenTurn {
  id: string;
  /** The start of its output that has been sent to be spoken, or that was heard once it is cut. */
  said: string;
  isCut: boolean;
  hasSpoken: boolean;
}

/** Turns a conversation's events into speech, and cuts from the history what an interrupting caller did not hear. */
export class Speaker {
  readonly playlist = new Playlist();
  /** The opening turn cannot be stopped, and its greeting is still worth saying to a caller who spoke first. */
  openingTurnId?: string;
  private readonly turns = new Map<string, SpokenTurn>();
  private running?: SpokenTurn;
  private isMidUtterance = false;

  constructor(private readonly output: SpeakerOutput) {}

  receive({ name, turn_id, data }: ConversationEvent): void {
    const turn = this.turnWith(turn_id);
    if (name === 'turn.started') this.running = turn;
    else if (name === 'turn.finished') this.finish(turn, data as unknown as Turn);
    else if (turn.isCut) return;
    // A turn that was joined midway is spoken whole, when it ends.
    else if (name === 'text.delta' && turn === this.running) this.say(turn, data.text as string);
    else if (name === 'text.reset' && typeof data.output === 'string') this.goBack(turn, data.output);
    else if (name === 'speech') this.announce(data.text as string, turn);
    else if (name === 'call.started') this.flush();
  }

  /** Speaks text that is not part of a turn's output, such as a filler or an apology. */
  announce(text: string, during?: SpokenTurn): void {
    this.flush();
    if (during) during.hasSpoken = true;
    this.playlist.add(text, () => during && { turnId: during.id, offset: during.said.length });
    this.playlist.endUtterance();
    this.output.send(text, true);
  }

  /** Twilio may hold back the end of a text until it knows that no more is coming. */
  flush(): void {
    if (this.isMidUtterance) this.output.send('', true);
    this.isMidUtterance = false;
    this.playlist.endUtterance();
  }

  interrupt(heardText: string): void {
    this.flush();
    for (const { turnId, offset } of this.playlist.interrupt(heardText)) {
      const turn = this.turns.get(turnId);
      if (turn) this.cut(turn, turn.said.slice(0, offset).trimEnd());
    }
    if (this.running?.hasSpoken) this.stopRunning();
  }

  /** The caller has said something new, so the rest of the answer to what they said before is not spoken. */
  yieldToCaller(): void {
    this.flush();
    this.playlist.forgetPlayed();
    this.stopRunning();
  }

  private stopRunning(): void {
    if (this.running && !this.running.isCut) this.cut(this.running, this.running.said);
  }

  private cut(turn: SpokenTurn, heard: string): void {
    if (turn.id === this.openingTurnId && turn.said === '') return;
    turn.isCut = true;
    turn.said = heard;
    this.output.cut({ turn_id: turn.id, heard });
  }

  private say(turn: SpokenTurn, text: string): void {
    if (text === '') return;
    const start = turn.said.length;
    this.playlist.add(text, (index) => ({ turnId: turn.id, offset: start + index }));
    turn.said += text;
    turn.hasSpoken = this.isMidUtterance = true;
    this.output.send(text, false);
  }

  /** Spoken words cannot be taken back, so the new attempt follows them as a fresh sentence. */
  private goBack(turn: SpokenTurn, kept: string): void {
    const offset = sharedStartOf(turn.said, kept);
    if (offset < turn.said.length) {
      this.flush();
      this.playlist.voidFrom({ turnId: turn.id, offset });
      turn.said = turn.said.slice(0, offset);
    }
    this.say(turn, kept.slice(offset));
  }

  /** Deltas can be lost, and those of a greeting come before the socket does. */
  private finish(turn: SpokenTurn, { output, workflow }: Turn): void {
    // A workflow cannot be stopped, and its answer is all that the caller learns of what it did.
    if (workflow) turn.isCut = false;
    if (!turn.isCut) this.goBack(turn, output);
    // The cut may have been lost, or have come when the turn could not be stopped.
    else if (output.length > turn.said.length) this.output.cut({ turn_id: turn.id, heard: turn.said });
    if (this.running === turn) this.running = undefined;
    if (!this.running) this.flush();
  }

  private turnWith(id: string): SpokenTurn {
    const turn = this.turns.get(id) ?? { id, said: '', isCut: false, hasSpoken: false };
    this.turns.set(id, turn);
    if (this.turns.size > REMEMBERED_TURNS) this.turns.delete(this.turns.keys().next().value as string);
    return turn;
  }
}

/** Where two texts differ, it goes back to the start of that word. */
function sharedStartOf(said: string, output: string): number {
  let length = 0;
  while (length < said.length && said[length] === output[length]) length++;
  if (length === said.length || length === output.length) return length;
  return said.slice(0, length).lastIndexOf(' ') + 1;
}
