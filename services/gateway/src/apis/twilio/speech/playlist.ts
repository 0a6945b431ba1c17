import { endOfReport, type Letter, lettersOf } from './alignment';

/** Slower than voices speak, since a pause before hanging up is better than a lost word. */
const LETTER_MS = 100;
const WORD_MS = 450;
const LATENCY_MS = 1500;
const WHOLE_WORD = /[\p{N}\p{Script=Han}]/u;
const SENTENCE_END = /[\p{Sentence_Terminal}\n]/u;
const KEPT_LETTERS = 100_000;

/** A position in a turn's output. */
export interface Position {
  turnId: string;
  offset: number;
}

interface Sound extends Letter {
  /** What the turn's output must be cut to if this was not heard. */
  position?: Position;
}

/** The text that Twilio has been sent to speak, letter by letter, and how far it has got. */
export class Playlist {
  private sounds: Sound[] = [];
  private played = 0;
  private hasReports = false;
  private startsSentence = true;
  private silentAt = 0;

  /** An estimate, which Twilio's reports correct. */
  get remainingMs(): number {
    return this.played < this.sounds.length ? Math.max(this.silentAt + LATENCY_MS - Date.now(), 0) : 0;
  }

  /** `positionAt` takes an index into the text. */
  add(text: string, positionAt: (index: number) => Position | undefined): void {
    const start = this.sounds.length;
    let index = 0;
    for (const character of text) {
      if (this.sounds.length >= KEPT_LETTERS) break;
      for (const letter of lettersOf(character)) {
        this.sounds.push({ letter, startsSentence: this.startsSentence, position: positionAt(index) });
        this.startsSentence = false;
      }
      this.startsSentence ||= SENTENCE_END.test(character);
      index += character.length;
    }
    this.silentAt = Math.max(this.silentAt, Date.now()) + durationOf(this.sounds.slice(start));
  }

  endUtterance(): void {
    this.startsSentence = true;
  }

  /** The turn's output no longer has what was sent from this position on. */
  voidFrom({ turnId, offset }: Position): void {
    for (const { position } of this.sounds) {
      if (position?.turnId === turnId) position.offset = Math.min(position.offset, offset);
    }
  }

  markPlayed(text: string): void {
    this.hasReports = true;
    const unplayed = this.sounds.slice(this.played);
    // The report covers the next unplayed text, so a match far ahead would be a coincidence.
    const count = endOfReport(unplayed.slice(0, 2 * text.length + 40), text);
    this.played += count;
    this.silentAt = Date.now() + durationOf(unplayed.slice(count));
  }

  /** For when the caller has spoken without interrupting, which without reports shows that all was played. */
  forgetPlayed(): void {
    const count = this.hasReports && this.played < this.sounds.length ? this.sentenceBeingPlayed() : Infinity;
    this.sounds = this.sounds.slice(count);
    this.played = Math.max(this.played - count, 0);
  }

  /** Twilio drops all that it has not played. Gives the first unheard position of each turn. */
  interrupt(heardText: string): Position[] {
    const unheard = this.sounds.slice(endOfReport(this.sounds, heardText, this.sentenceBeingPlayed()));
    const firsts = new Map<string, Position>();
    for (const { position } of unheard)
      if (position && !firsts.has(position.turnId)) firsts.set(position.turnId, position);
    this.sounds = [];
    this.played = this.silentAt = 0;
    return [...firsts.values()];
  }

  /** A report may cover a whole sentence of which only the start was played. */
  private sentenceBeingPlayed(): number {
    return Math.max(
      this.sounds.findLastIndex((sound, n) => n < this.played && sound.startsSentence),
      0,
    );
  }
}

function durationOf(sounds: Sound[]): number {
  return sounds.reduce((sum, { letter }) => sum + (WHOLE_WORD.test(letter) ? WORD_MS : LETTER_MS), 0);
}
