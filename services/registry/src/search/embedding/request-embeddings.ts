import { Type } from '@sinclair/typebox';
import { type Egress, retryAfterMs } from '#egress';
import { stringifyJson } from '#json';
import { redactor } from '#placeholders';
import { contractChecker } from '#schema';
import { MIB } from '../../storage/byte-limit';
import type { EmbeddingModel } from './embedding-model';
import { toVector, type Vector } from './vector';

/** Small models take 256 or 512 tokens, and a tool's purpose is at the start of its description. */
const MAX_TEXT_CHARS = 1000;
const MAX_DIMENSIONS = 4096;
const MAX_REPLY_BYTES = 8 * MIB;
const QUOTED_CHARS = 300;
/** The statuses with which providers refuse an input. llama.cpp answers 500 to one that is too long. */
const INPUT_REFUSALS = [400, 413, 422, 500];

const problemsOfReply = contractChecker(
  Type.Object({
    data: Type.Array(
      Type.Object({
        index: Type.Optional(Type.Integer()),
        embedding: Type.Array(Type.Number(), { minItems: 1, maxItems: MAX_DIMENSIONS }),
      }),
    ),
  }),
);

export class EmbeddingFailure extends Error {
  constructor(
    message: string,
    /** `status` is set where the fault may lie in a text, and not in the model. */
    readonly details: { status?: number; retryAfterMs?: number } = {},
  ) {
    super(message);
  }
}

/** Asks `POST /embeddings`, in OpenAI's form, for a vector of each text. Throws `EmbeddingFailure`. */
export async function requestEmbeddings(
  egress: Egress,
  model: EmbeddingModel,
  texts: string[],
  limits: { timeoutMs: number; signal?: AbortSignal },
): Promise<Vector[]> {
  const { url, headers, fields, credentials, missingSecret } = model;
  if (missingSecret)
    throw new EmbeddingFailure(`The model needs the secret "${missingSecret}", which is not set.`);
  const input = texts.map((text) => text.slice(0, MAX_TEXT_CHARS).toWellFormed());
  const outcome = await egress.send({
    ...limits,
    url,
    method: 'POST',
    headers,
    body: stringifyJson({ ...fields, input }),
    maxBytes: MAX_REPLY_BYTES,
  });
  // PostgreSQL stores it, and takes no U+0000.
  const quoted = (text: string): string =>
    redactor(credentials)
      .text(text)
      .slice(0, QUOTED_CHARS)
      .replace(/\p{Cc}+/gu, ' ');
  if (outcome.type === 'failure')
    throw new EmbeddingFailure(`The model gave no reply: ${quoted(outcome.message)}`);
  const { status, text } = outcome;
  if (status >= 300) {
    throw new EmbeddingFailure(`The model answered ${status}: ${quoted(text.slice(0, 100 * QUOTED_CHARS))}`, {
      status: INPUT_REFUSALS.includes(status) ? status : undefined,
      retryAfterMs: retryAfterMs(outcome.headers['retry-after']),
    });
  }
  return vectorsIn(text, texts.length);
}

function vectorsIn(text: string, count: number): Vector[] {
  const { data } = parseReply(text);
  const ordered = data.toSorted((one, other) => (one.index ?? 0) - (other.index ?? 0));
  if (data.length === count && data.every(({ embedding }) => embedding.length === data[0]!.embedding.length))
    return ordered.map(({ embedding }) => toVector(embedding));
  throw new EmbeddingFailure(`The model's reply does not hold ${count} embeddings of one length.`);
}

function parseReply(text: string): { data: { index?: number; embedding: number[] }[] } {
  let reply: unknown;
  try {
    reply = JSON.parse(text);
  } catch {
    throw new EmbeddingFailure(
      `The model's reply is not JSON of at most ${MAX_REPLY_BYTES} bytes. Check its base_url.`,
    );
  }
  const [problem] = problemsOfReply(reply);
  if (!problem) return reply as ReturnType<typeof parseReply>;
  throw new EmbeddingFailure(
    `The model's reply is not a list of embeddings: ${problem.field} ${problem.message}.`,
  );
}
