import { etagOf, invalidField, type Operation, type Preconditions } from '#contracts';
import { type Answer, type ApiRequest, isEventStream } from './api-request';

/** A proxy that compresses a reply marks its tag as weak, and some clients drop the quotes. */
const ENTITY_TAG = /^(?:W\/)?("?)([^"\s]+)\1$/;

export function preconditionsOf(operation: Operation, request: ApiRequest): Preconditions | undefined {
  if (!operation.conditional) return undefined;
  const match = tagsIn(request, 'If-Match');
  const none_match = tagsIn(request, 'If-None-Match');
  return (match ?? none_match) && { match, none_match };
}

function tagsIn(request: ApiRequest, header: string): string[] | undefined {
  return request
    .header?.(header.toLowerCase())
    ?.split(',')
    .map((written) => {
      const tag = ENTITY_TAG.exec(written.trim())?.[2];
      if (!tag) throw invalidField(header, 'must be *, or the ETag that came with the definition');
      return tag === '*' ? tag : `"${tag}"`;
    });
}

export function withEtag(answer: Answer): Answer {
  if (isEventStream(answer)) return answer;
  return { ...answer, etag: etagOf(answer.body as Parameters<typeof etagOf>[0]) };
}
