import { countIn } from '../json-fields';
import type { ModelFailure } from '../types';
import type { ErrorReport } from './error-report';

const LABELS = new Set([
  'context_length_exceeded',
  'context_window_exceeded',
  'model_context_window_exceeded',
  'exceed_context_size_error',
  'request_too_large',
  'payload_too_large',
  'tokens_limit_reached',
]);

/** "Too many tokens" alone is left out, as Bedrock says that of a rate limit. */
const WORDINGS = [
  /(prompt|input) (is )?too long/i,
  /maximum (context|prompt|model) length/i,
  /(exceeds?|exceeded|longer than|greater than) .{0,40}context (window|length|size|limit)/i,
  /context[ _]?(window|length|size)[ _]?(has been |is )?(exceed|too small)/i,
  /(input|prompt) token count .{0,30}exceeds/i,
  /maximum allowed input length|range of input length|exceeded model token limit|configured context size/i,
  /reduce the length of the messages|too many input tokens/i,
  /'(input|(messages|input)\[\d+\]\.(content|output)[^']{0,20})': string too long/,
  /`inputs` tokens \+ `max_new_tokens` must be/,
  // The request alone passes the limit for a whole minute, so no wait lets it through.
  /request too large for .{0,200}(?<!output )tokens per min/i,
];

/** Each pattern is written with `#` for the number that it finds. */
function patterns(...sources: string[]): RegExp[] {
  return sources.map((source) => new RegExp(source.replaceAll('#', '(\\d[\\d,]{0,11})'), 'i'));
}

const WINDOW = patterns(
  '(?:context|prompt|model|input) (?:length|size|window|limit) (?:is only |is |of only |of |\\()#(?! \\+)',
  '> #',
  '# maximum context length',
  'tokens allowed \\(?#',
  '(?:limit of|token limit:|must be <=|should be \\[1,) #',
  '\\bLimit #, Requested',
);

/** Two numbers are the input and the room asked for the reply, which must fit together. */
const REQUEST = patterns(
  '# \\+ # >',
  'Given: # `inputs` tokens and #',
  'requested # output tokens and your prompt contains (?:at least )?#',
  '(?:resulted in|requested:?|contains|request has|prompt has|too long:|a total of) (?:about |at least )?#',
  '(?:request|input|prompt|input length|token count) (?:\\(|of |\\(length )?#',
);

function numberIn(message: string, candidates: RegExp[]): number | undefined {
  const match = candidates.map((pattern) => pattern.exec(message)).find((found) => found !== null);
  const sum = match?.slice(1).reduce((total, digits) => total + Number(digits.replaceAll(',', '')), 0);
  return countIn(sum) || undefined;
}

/** What the provider says of its window and of the request, if it has refused the request for its length. */
export function overflowIn({ wording, labels, fields, status }: ErrorReport): ModelFailure['overflow'] {
  const isOverflow =
    status === 413 ||
    labels.some((label) => LABELS.has(label)) ||
    WORDINGS.some((pattern) => pattern.test(wording));
  if (!isOverflow) return undefined;
  return {
    windowTokens: countIn(fields.n_ctx) || numberIn(wording, WINDOW),
    requestTokens: countIn(fields.n_prompt_tokens) || numberIn(wording, REQUEST),
  };
}
