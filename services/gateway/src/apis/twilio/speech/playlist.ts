import { endOfReport, type Letter, lettersOf } from './alignment';

/** Slower than voices speak, since a pause before hanging up is better than a lost word. */
const SLOW: Pace = { letterMs: 100, wordMs: 450 };
/** Faster than voices speak, since a holding phrase that comes early only waits its turn. */
const FAST: Pace = { letterMs: 50, wordMs: 150 };
const LATENCY_MS = 1500;
const WHOLE_WORD = /[\p{N}\p{Script=Han}]/u;
const SENTENCE_END = /[\p{Sentence_Terminal}\n]/u;
const KEPT_LETTERS = 100_000;

interface Pace {
  letterMs: number;
  /** For a character that is spoken as a word. */
  wordMs: number;
}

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
  private earliestSilentAt = 0;
  private reportedAt = 0;
  private isPlaying = false;
  /** The sounds before this one were heard, whatever an interruption reports. */
  private surelyHeard = 0;

  /** When the voice fell silent, or the earliest that it will. */
  get quietAt(): number {
    return Math.max(this.earliestSilentAt, this.confirmedUntil);
  }

  /** Until when Twilio's own reports show the voice to be speaking. */
  get confirmedUntil(): number {
    return this.isPlaying ? Math.max(this.silentAt, this.reportedAt) + LATENCY_MS : this.reportedAt;
  }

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
    const added = this.sounds.slice(start);
    // Punctuation makes no sound, so it must not restart the count of a silence.
    if (added.length === 0 && start < KEPT_LETTERS) return;
    this.silentAt = Math.max(this.silentAt, Date.now()) + durationOf(added, SLOW);
    this.earliestSilentAt = Math.max(this.earliestSilentAt, Date.now()) + durationOf(added, FAST);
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
    this.reportedAt = Date.now();
    this.silentAt = this.reportedAt + durationOf(unplayed.slice(count), SLOW);
    this.earliestSilentAt = this.reportedAt + durationOf(unplayed.slice(count), FAST);
  }

  markPlaying(isPlaying: boolean): void {
    this.isPlaying = isPlaying;
    this.reportedAt = Date.now();
    if (!isPlaying) this.earliestSilentAt = this.reportedAt;
  }

  /** Holding phrases repeat, so an interruption of one must not be placed in an earlier one. */
  markAllHeard(): void {
    this.surelyHeard = this.hasReports ? this.played : this.sounds.length;
    // A phrase that has no letters would otherwise be due again at once.
    this.earliestSilentAt = Math.max(this.earliestSilentAt, Date.now());
  }

  /** For when the caller has spoken without interrupting, which without reports shows that all was played. */
  forgetPlayed(): void {
    const count = this.hasReports && this.played < this.sounds.length ? this.sentenceBeingPlayed() : Infinity;
    this.sounds = this.sounds.slice(count);
    this.played = Math.max(this.played - count, 0);
    this.surelyHeard = Math.max(this.surelyHeard - count, 0);
    this.earliestSilentAt = Math.min(this.earliestSilentAt, Date.now());
  }

  /** Twilio drops all that it has not played. Gives the first unheard position of each turn. */
  interrupt(heardText: string): Position[] {
    const atLeast = Math.max(this.surelyHeard, this.sentenceBeingPlayed());
    const unheard = this.sounds.slice(endOfReport(this.sounds, heardText, atLeast));
    const firsts = new Map<string, Position>();
    for (const { position } of unheard)
      if (position && !firsts.has(position.turnId)) firsts.set(position.turnId, position);
    this.sounds = [];
    this.played = this.surelyHeard = this.silentAt = 0;
    this.markPlaying(false);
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

function durationOf(sounds: Sound[], { letterMs, wordMs }: Pace): number {
  return sounds.reduce((sum, { letter }) => sum + (WHOLE_WORD.test(letter) ? wordMs : letterMs), 0);
}
