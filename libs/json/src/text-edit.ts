/** A copy of a text with some ranges replaced, which must be given from left to right. */
export class TextEdit {
  private readonly pieces: string[] = [];
  private piecesLength = 0;
  /** The source up to here is in the pieces. */
  private copiedTo = 0;

  constructor(private readonly source: string) {}

  replace(start: number, end: number, replacement: string): void {
    this.append(this.source.slice(this.copiedTo, start));
    this.append(replacement);
    this.copiedTo = end;
  }

  /** Where a position in the source, past every replacement so far, lies in the result. */
  offsetOf(position: number): number {
    return this.piecesLength + position - this.copiedTo;
  }

  /** Changes the result once more, from `offset` in it up to `end` in the source. */
  rewrite(offset: number, end: number, change: (text: string) => string): void {
    this.replace(end, end, '');
    let tail = '';
    while (this.piecesLength > offset) {
      const piece = this.pieces.pop() as string;
      this.piecesLength -= piece.length;
      tail = piece + tail;
    }
    const kept = offset - this.piecesLength;
    this.append(tail.slice(0, kept));
    this.append(change(tail.slice(kept)));
  }

  result(): string {
    return this.pieces.join('') + this.source.slice(this.copiedTo);
  }

  private append(piece: string): void {
    if (piece === '') return;
    this.pieces.push(piece);
    this.piecesLength += piece.length;
  }
}
