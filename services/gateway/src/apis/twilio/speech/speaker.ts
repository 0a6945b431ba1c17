import type { ConversationEvent, Turn } from '#contracts';
import { PlainWords, plainWordsOf, type Words } from './plain-words';
import { Playlist } from './playlist';

const REMEMBERED_TURNS = 64;
/** On a noisy line the agent would otherwise begin the same sentence for ever. */
const RESUMPTIONS_IN_A_ROW = 5;
const LETTER = /[\p{L}\p{N}]/u;
const THROUGH_LAST_SENTENCE = /^.*(?:\p{Sentence_Terminal}\s|[\n。！？])/su;

/** Stops a turn, and keeps only the start of its output in the history. */
export interface Cut {
  turn_id: string;
  heard: string;
}

export interface SpeakerOutput {
  send(token: string, last: boolean): void;
  cut(cut: Cut): void;
  /** This turn was stopped for what proved to be only a noise. */
  goOn(turnId: string): void;
}

interface SpokenTurn {
  id: string;
  /** The start of its output that has come, or that was heard once it is cut. */
  said: string;
  words: PlainWords;
  hasWords: boolean;
  isCut: boolean;
  /** Known only once it has finished. */
  isWorkflow: boolean;
}

/** The time after an interruption, until it is known whether the caller had anything to say. */
interface Pause {
  /** How much of each turn was heard. One that was not talked over has come during the pause. */
  turns: Map<SpokenTurn, { heardLength: number; wasTalkedOver: boolean }>;
  announcements: string[];
}

/** Turns a conversation's events into speech, and cuts from the history what an interrupting caller did not hear. */
export class Speaker {
  readonly playlist = new Playlist();
  /** The opening turn cannot be stopped, and its greeting is still worth saying to a caller who spoke first. */
  openingTurnId?: string;
  private readonly turns = new Map<string, SpokenTurn>();
  private running?: SpokenTurn;
  private isMidUtterance = false;
  private utteranceDueAt?: number;
  private pause?: Pause;
  /** The turn that an interruption stopped, until words follow or another turn starts. */
  private stopped?: SpokenTurn;
  private resumptionCount = 0;

  constructor(private readonly output: SpeakerOutput) {}

  get isPaused(): boolean {
    return this.pause !== undefined;
  }

  /** Since when words that await a `flush` may have been kept from the caller. */
  get unflushedSince(): number | undefined {
    return this.utteranceDueAt && Math.max(this.utteranceDueAt, this.playlist.confirmedUntil);
  }

  /** The turn had nothing that a voice can say, and not because the caller stopped it. */
  wasSpeechless(turnId: string): boolean {
    const turn = this.turnWith(turnId);
    return !turn.hasWords && !turn.isCut && !this.pause?.turns.has(turn);
  }

  receive({ name, turn_id, data }: ConversationEvent): void {
    const turn = this.turnWith(turn_id);
    if (name === 'turn.started') this.start(turn);
    else if (name === 'turn.finished') this.finish(turn, data as unknown as Turn);
    else if (turn.isCut) return;
    // A turn that was joined midway is spoken whole, when it ends.
    else if (name === 'text.delta' && turn === this.running) this.say(turn, data.text as string);
    else if (name === 'text.reset' && typeof data.output === 'string') this.goBack(turn, data.output);
    else if (name === 'speech') this.announce(plainWordsOf(data.text as string), turn);
    else if (name === 'call.started') this.endText(turn);
  }

  /** Speaks text that is not part of a turn's output, such as a filler or an apology. */
  announce(text: string, during?: SpokenTurn): void {
    if (text === '') return;
    if (this.pause) return void this.pause.announcements.push(text);
    this.flush();
    this.playlist.add(text, () => during && { turnId: during.id, offset: during.words.givenThrough });
    this.playlist.endUtterance();
    this.output.send(text, true);
  }

  /** Announces after a silence, which shows that everything before it has been heard. */
  breakSilence(text: string): void {
    this.playlist.markAllHeard();
    this.announce(text);
  }

  /** Twilio may hold back the end of a text until it knows that no more is coming. */
  flush(): void {
    if (this.isMidUtterance) this.output.send('', true);
    this.isMidUtterance = false;
    this.utteranceDueAt = undefined;
    this.playlist.endUtterance();
  }

  /** Falls silent until `resume`, `keepOnlyHeard` or `yieldToCaller`. */
  interrupt(heardText: string): void {
    const { running, isMidUtterance } = this;
    this.flush();
    const pause: Pause = (this.pause ??= { turns: new Map(), announcements: [] });
    if (running && isMidUtterance) {
      pause.turns.set(running, { heardLength: running.words.givenThrough, wasTalkedOver: true });
    }
    for (const { turnId, offset } of this.playlist.interrupt(heardText)) {
      const turn = this.turns.get(turnId);
      if (turn) pause.turns.set(turn, { heardLength: offset, wasTalkedOver: true });
    }
    if (!running || !pause.turns.get(running)?.wasTalkedOver || !this.canBeStopped(running)) return;
    // It must not go on to call a tool while the caller is saying "no, wait".
    const stopped = running.isCut ? undefined : running;
    this.keepOnlyHeard();
    this.pause = { turns: new Map(), announcements: [] };
    this.stopped = stopped;
  }

  /** No words followed the interruption, so speech goes on from the start of the sentence that it broke. */
  resume(): void {
    if (!this.pause) return;
    const { turns, announcements } = this.pause;
    const repeats =
      this.stopped !== undefined || [...turns.values()].some(({ wasTalkedOver }) => wasTalkedOver);
    if (repeats && ++this.resumptionCount > RESUMPTIONS_IN_A_ROW) return this.keepOnlyHeard();
    this.pause = undefined;
    for (const [turn, { heardLength }] of turns) this.sayAgain(turn, heardLength);
    for (const text of announcements) this.announce(text);
    this.goOnIfStopped();
  }

  /** Ends a pause by cutting from the history what was not heard. */
  keepOnlyHeard(): void {
    const turns = this.pause?.turns ?? [];
    this.pause = this.stopped = undefined;
    for (const [turn, { heardLength, wasTalkedOver }] of turns) {
      if (wasTalkedOver || this.canBeStopped(turn)) this.cut(turn, heardLength);
      else this.sayAgain(turn, heardLength);
    }
  }

  /** The caller has said something new, so the rest of the answer to what they said before is not spoken. */
  yieldToCaller(): void {
    this.flush();
    this.playlist.forgetPlayed();
    this.keepOnlyHeard();
    this.resumptionCount = 0;
    if (this.running && !this.running.isCut) this.cut(this.running, this.running.words.givenThrough);
  }

  private canBeStopped({ id, isWorkflow }: SpokenTurn): boolean {
    return !isWorkflow && id !== this.openingTurnId;
  }

  private start(turn: SpokenTurn): void {
    this.running = turn;
    this.stopped = undefined;
  }

  /** Only once the turn has finished, because another turn would run a workflow a second time. */
  private goOnIfStopped(): void {
    const { stopped } = this;
    if (!stopped || this.pause || stopped === this.running) return;
    this.stopped = undefined;
    if (!stopped.isWorkflow) this.output.goOn(stopped.id);
  }

  private cut(turn: SpokenTurn, heardLength: number): void {
    if (turn.id === this.openingTurnId && turn.said === '') return;
    turn.isCut = true;
    this.rewind(turn, turn.said.slice(0, heardLength).trimEnd().length);
    this.output.cut({ turn_id: turn.id, heard: turn.said });
  }

  private rewind(turn: SpokenTurn, length: number): void {
    turn.said = turn.said.slice(0, length);
    turn.words = new PlainWords(length);
  }

  private say(turn: SpokenTurn, text: string): void {
    if (text === '') return;
    turn.said += text;
    if (!this.pause) this.send(turn, turn.words.push(text));
    else if (!this.pause.turns.has(turn)) {
      this.pause.turns.set(turn, { heardLength: turn.words.givenThrough, wasTalkedOver: false });
    }
  }

  private sayAgain(turn: SpokenTurn, heardLength: number): void {
    const { said } = turn;
    this.rewind(turn, THROUGH_LAST_SENTENCE.exec(said.slice(0, heardLength + 1))?.[0].length ?? 0);
    this.say(turn, said.slice(turn.said.length));
    if (turn !== this.running) this.endText(turn);
  }

  private send(turn: SpokenTurn, { text, offsets }: Words): void {
    if (text === '') return;
    if (LETTER.test(text)) {
      turn.hasWords = true;
      this.utteranceDueAt ??= Math.max(Date.now(), this.playlist.quietAt);
    }
    this.playlist.add(text, (index) => ({ turnId: turn.id, offset: offsets[index]! }));
    this.isMidUtterance = true;
    this.output.send(text, false);
  }

  private endText(turn: SpokenTurn): void {
    if (!this.pause) this.send(turn, turn.words.end());
    this.flush();
  }

  /** Spoken words cannot be taken back, so the new attempt follows them as a fresh sentence. */
  private goBack(turn: SpokenTurn, kept: string): void {
    const shared = sharedStartOf(turn.said, kept);
    if (shared < turn.said.length) {
      const paused = this.pause?.turns.get(turn);
      const offset = Math.min(shared, turn.words.givenThrough);
      if (paused) paused.heardLength = Math.min(paused.heardLength, offset);
      this.flush();
      this.playlist.voidFrom({ turnId: turn.id, offset });
      this.rewind(turn, offset);
      turn.hasWords = LETTER.test(turn.said);
    }
    this.say(turn, kept.slice(turn.said.length));
  }

  /** Deltas can be lost, and those of a greeting come before the socket does. */
  private finish(turn: SpokenTurn, { output, workflow }: Turn): void {
    // A workflow cannot be stopped, and its answer is all that the caller learns of what it did.
    if (workflow) Object.assign(turn, { isCut: false, isWorkflow: true });
    if (!turn.isCut) this.goBack(turn, output);
    // The cut may have been lost, or have come when the turn could not be stopped.
    else if (output.length > turn.said.length) this.output.cut({ turn_id: turn.id, heard: turn.said });
    if (this.running === turn) this.running = undefined;
    if (!this.running) this.endText(turn);
    this.goOnIfStopped();
  }

  private turnWith(id: string): SpokenTurn {
    const turn = this.turns.get(id) ?? {
      id,
      said: '',
      words: new PlainWords(),
      hasWords: false,
      isCut: false,
      isWorkflow: false,
    };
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
