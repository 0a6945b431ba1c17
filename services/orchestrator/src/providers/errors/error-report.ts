import { isJsonObject, type Json, type JsonObject, stringifyJson } from '#json';
import { jsonIn, listIn, objectIn, textIn } from '../json-fields';

/** What a provider says of an error, in whichever form it came. */
export interface ErrorReport {
  message: string;
  /** The message up to where it quotes the request, whose words say nothing of the error. */
  wording: string;
  /** Every `type`, `code` and `status` that is a word, in lower case. */
  labels: string[];
  /** The HTTP status that the error itself names. */
  status?: number;
  /** The error's own fields, over those of its cause. */
  fields: JsonObject;
}

/** Only the start of a message is reported, and matching all of a huge one would block the event loop. */
const MAX_MESSAGE_CHARS = 128 * 1024;
/** Servers that validate with Pydantic repeat the input that they refuse. */
const QUOTED_INPUT = /["']input["']:|input_value=/;
const MARK_FIELDS = ['type', 'code', 'status', 'status_code', 'reason', 'error', 'error_type'];

/** Servers nest their error in `error`, in a list, or not at all. */
function errorIn(body: Json): Json {
  const first = Array.isArray(body) ? (body[0] ?? body) : body;
  const { error, message } = objectIn(first);
  // Beside a message, a text in `error` is only its heading.
  return typeof error === 'string' && message ? first : (error ?? first);
}

function messageOf(error: Json): string {
  const message = isJsonObject(error) ? (error.message ?? error.detail ?? error) : error;
  return (typeof message === 'string' ? message : stringifyJson(message)).slice(0, MAX_MESSAGE_CHARS).trim();
}

/** OpenRouter says only "Provider returned error", and passes on that provider's body in `metadata.raw`. */
function causeOf(error: Json): Json | undefined {
  const { raw } = objectIn(objectIn(error).metadata);
  if (!raw) return undefined;
  return errorIn(jsonIn(textIn(raw).slice(0, MAX_MESSAGE_CHARS)) ?? raw);
}

function isErrorStatus(value: number): boolean {
  return value >= 400 && value < 600;
}

export function reportIn(body: Json): ErrorReport {
  const error = errorIn(body);
  const cause = causeOf(error);
  const [own, caused] = [objectIn(error), objectIn(cause)];
  const details = listIn(own.details).slice(0, 8);
  const marks = [
    own,
    caused,
    own.innererror,
    own.metadata,
    ...details,
    { error_type: objectIn(body).error_type ?? null },
  ]
    .flatMap((part) => MARK_FIELDS.map((field) => objectIn(part)[field]))
    .filter((mark) => typeof mark === 'string' || typeof mark === 'number');
  const message = cause === undefined ? messageOf(error) : `${messageOf(error)}: ${messageOf(cause)}`;
  return {
    message,
    wording: message.split(QUOTED_INPUT, 1)[0] ?? '',
    labels: marks.map((mark) => textIn(mark).toLowerCase()),
    status: marks.map(Number).find(isErrorStatus),
    fields: { ...caused, ...own },
  };
}
