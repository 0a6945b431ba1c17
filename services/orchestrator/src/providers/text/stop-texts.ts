import { partialMatchLength } from '../reply/partial-match';

/** Ends streamed text before the first stop text to be completed. Providers are not asked to: many models refuse `stop`. */
export class StopTexts {
  isReached = false;
  private readonly stops: string[];
  private held = '';

  constructor(stops: string[] = []) {
    // Of two that are completed together, the longer began first.
    this.stops = stops.filter((stop) => stop !== '').sort((a, b) => b.length - a.length);
  }

  /** Gives the text that may go out now. */
  push(delta: string): string {
    if (this.isReached) return '';
    const text = this.held + delta;
    let [start, end] = [0, Infinity];
    for (const stop of this.stops) {
      const at = text.indexOf(stop);
      if (at >= 0 && at + stop.length < end) [start, end] = [at, at + stop.length];
    }
    this.isReached = end < Infinity;
    if (this.isReached) return text.slice(0, start);
    const heldAt = text.length - Math.max(0, ...this.stops.map((stop) => partialMatchLength(text, stop)));
    this.held = text.slice(heldAt);
    return text.slice(0, heldAt);
  }

  end(): string {
    return this.isReached ? '' : this.held;
  }
}
