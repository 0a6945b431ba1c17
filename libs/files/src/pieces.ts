/**
 * Regroups bytes into pieces of one size, and then gives what is left, which may be empty. It reads no further
 * until a piece has been taken.
 */
export async function* inPieces(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  pieceBytes: number,
): AsyncGenerator<{ bytes: Buffer; isLast: boolean }> {
  let piece = Buffer.alloc(0);
  let filled = 0;
  for await (const chunk of chunks) {
    for (let taken = 0; taken < chunk.length;) {
      if (filled === pieceBytes) {
        yield { bytes: piece, isLast: false };
        [piece, filled] = [Buffer.alloc(0), 0];
      }
      const part = chunk.subarray(taken, taken + pieceBytes - filled);
      // It grows by doubling, so a sender of single bytes takes memory only for those, and is not copied for each.
      if (filled + part.length > piece.length)
        piece = Buffer.concat([piece], Math.min(pieceBytes, 2 * (filled + part.length)));
      piece.set(part, filled);
      filled += part.length;
      taken += part.length;
    }
  }
  yield { bytes: piece.subarray(0, filled), isLast: true };
}
