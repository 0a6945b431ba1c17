const BREAK = '\n\n';

/**
 * Fits a turn's text, which a model's retry can void, to a stream that can take nothing back. A retry that
 * says the same again is not noticed. One that says something else follows after a blank line.
 */
export class AppendOnlyText {
  /** The stream holds text that is not in the turn's output. */
  hasVoidText = false;
  /** What the client would hold if voided text could be removed. */
  private sent = '';
  /** The turn's text, while it is only a start of what was sent. */
  private behind?: string;
  /** The text that the last reset kept. */
  private kept = '';

  /** Gives what to send. */
  add(delta: string): string {
    if (this.behind !== undefined) return this.catchUp(this.behind + delta, false);
    this.sent += delta;
    return delta;
  }

  reset(kept: string): void {
    this.behind = this.kept = kept;
  }

  /** Also makes up for deltas that never came. */
  finish(output: string): string {
    return this.catchUp(output, true);
  }

  private catchUp(text: string, isFinal: boolean): string {
    const { sent, kept } = this;
    if (!isFinal && sent.startsWith(text)) {
      this.behind = text;
      return '';
    }
    this.sent = text;
    this.behind = undefined;
    if (text.startsWith(sent)) return text.slice(sent.length);
    this.hasVoidText = true;
    const rest = sent.startsWith(kept) && text.startsWith(kept) ? text.slice(kept.length) : text;
    return rest === '' || rest.startsWith(BREAK) ? rest : BREAK + rest;
  }
}
