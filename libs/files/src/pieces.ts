/** Regroups bytes into pieces of one size, and a shorter last one. It reads no further until a piece has been taken. */
export async function* inPieces(
  chunks: AsyncIterable<Uint8Array>,
  pieceBytes: number,
): AsyncGenerator<Buffer> {
  let piece = Buffer.alloc(0);
  let filled = 0;
  for await (const chunk of chunks) {
    for (let taken = 0; taken < chunk.length;) {
      const part = chunk.subarray(taken, taken + pieceBytes - filled);
      // It grows by doubling, so a sender of single bytes takes memory only for those, and is not copied for each.
      if (filled + part.length > piece.length)
        piece = Buffer.concat([piece], Math.min(pieceBytes, 2 * (filled + part.length)));
      piece.set(part, filled);
      filled += part.length;
      taken += part.length;
      if (filled < pieceBytes) continue;
      yield piece;
      [piece, filled] = [Buffer.alloc(0), 0];
    }
  }
  if (filled > 0) yield piece.subarray(0, filled);
}
