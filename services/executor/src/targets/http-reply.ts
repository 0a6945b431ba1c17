import { LIMITS } from '#contracts';
import { declaredKindOf, type EgressOutcome, looksBinary, peek, readText, type ReplyBody } from '#egress';
import type { StreamedReply } from '#egress';
import type { JsonObject } from '#json';
import { fileOfHeaders } from '../files/file-labels';
import type { StoreFile } from '../files/result-files';

const LEFT_OUT = '[left out: the reply is not text]';

export interface ReplyContent {
  text: string;
  truncated: boolean;
  /** What stands in the output for a reply that is not text. */
  file?: JsonObject;
}

export type HttpOutcome = EgressOutcome<ReplyContent>;

/** Only a success becomes a file. Any other reply may be one of several attempts', and nobody asked for it. */
export async function readReply(
  { status, headers, body }: StreamedReply,
  storeFile?: StoreFile,
): Promise<ReplyContent> {
  const contentType = headers['content-type'];
  const declared = declaredKindOf(contentType);
  if (declared === 'text') return readText(body, LIMITS.toolReplyBytes, contentType);

  const { head, chunks } = await peek(() => body.read());
  const isSuccess = status >= 200 && status < 300;
  if (storeFile && isSuccess && head.length > 0 && (declared === 'file' || looksBinary(head, contentType)))
    return { text: '', truncated: false, file: await storeFile(fileOfHeaders(headers), chunks) };
  // An endpoint that serves pictures may label its errors as pictures too.
  if (looksBinary(head)) return { text: LEFT_OUT, truncated: false };
  return readText(bodyOf(chunks, body), LIMITS.toolReplyBytes, contentType);
}

function bodyOf(chunks: AsyncIterable<Uint8Array>, whole: ReplyBody): ReplyBody {
  const iterator = chunks[Symbol.asyncIterator]();
  return {
    read: async () => (await iterator.next()).value as Buffer | undefined,
    cancel: () => whole.cancel(),
  };
}
