import type { BodySigner, StreamedBody } from '#egress';
import type { BodyPiece } from './multipart';

interface SignedBody {
  body?: string | StreamedBody;
  headers: Record<string, string>;
}

/** A signature comes before the body, so files are read twice: now, and as they are sent. */
export async function signedBody(
  given: string | BodyPiece[] | undefined,
  signers: BodySigner[],
  signal: AbortSignal,
): Promise<SignedBody> {
  const sign = (piece: string | Uint8Array): void => signers.forEach((signer) => signer.update(piece));
  const headers = (): SignedBody['headers'] =>
    Object.fromEntries(signers.flatMap((signer) => Object.entries(signer.headers())));
  if (!Array.isArray(given)) {
    sign(given ?? '');
    return { body: given, headers: headers() };
  }
  let size = 0;
  for await (const bytes of bytesOf(given)) {
    signal.throwIfAborted();
    sign(bytes);
    size += bytes.length;
  }
  return { body: size > 0 ? { size, open: () => bytesOf(given) } : '', headers: headers() };
}

async function* bytesOf(pieces: BodyPiece[]): AsyncGenerator<Uint8Array> {
  for (const piece of pieces) {
    if (typeof piece === 'string') yield Buffer.from(piece);
    else yield* piece.read();
  }
}
