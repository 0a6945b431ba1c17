import { ModelError } from '../model-error';

/** Not beside the name of another field, since a refusal may quote a schema with a property called `image`. */
const FILE_WORDS =
  /^(?!.*(stream.options|input.examples|cache.control|reasoning|schema)).*(image|\bfile|pdf|document(?!ation)|audio|media.?type|base64|\bvision|multi.?modal)/is;

/**
 * Ways to ask again when a server refuses something that Toolbus added, each with the words of such a refusal.
 * Which servers refuse what changes too often to list, and a refused request is not charged.
 */
const REFUSALS = {
  askCallInPrompt: /tool.choice/i,
  // A file stays in the history, so one that the server cannot read would fail every later turn.
  omitEarlierFiles: FILE_WORDS,
  omitFiles: FILE_WORDS,
  omitStreamOptions: /stream.options|include_usage/i,
  describeExamples: /input.examples/i,
  // A mark turns a text into a list, which is all that some servers complain of.
  omitCacheMarks: /cache.?(control|point)|caching|\b(system|content)\b/i,
  fillReasoning: /(reasoning|thinking).{0,60}(passed back|is missing)|missing .?reasoning/i,
  omitReasoningFiller: /reasoning/i,
  omitFormat: /format|schema|grammar|structured|mime.type/i,
};

export type Workaround = keyof typeof REFUSALS;

const UNREADABLE_FILE = /(image|audio) input is not supported|failed to (load|decode) image/i;

/** What local servers answer with 500, though the request is at fault. */
const FAILURES: Partial<Record<Workaround, RegExp>> = {
  omitFormat: /json.schema|grammar/i,
  omitEarlierFiles: UNREADABLE_FILE,
  omitFiles: UNREADABLE_FILE,
};

/** A refusal of a schema may name nothing but the keyword at fault, and one of a file only its field. */
const UNNAMED: Workaround[] = ['omitFormat', 'omitEarlierFiles', 'omitFiles'];

/** Which of the workarounds that a request has left is worth trying after this error. */
export function workaroundFor(error: unknown, left: Workaround[]): Workaround | undefined {
  if (!(error instanceof ModelError)) return undefined;
  const { code, message, details } = error;
  if (code === 'model_unavailable') return left.find((workaround) => FAILURES[workaround]?.test(message));
  if (code !== 'model_error') return undefined;
  const named = left.find((workaround) => REFUSALS[workaround].test(message));
  return named ?? (details.isUnusable ? undefined : UNNAMED.find((workaround) => left.includes(workaround)));
}

/** The workarounds that are marked as ones that would change a request. */
export function applicable(marked: Partial<Record<Workaround, unknown>>): Workaround[] {
  return (Object.keys(REFUSALS) as Workaround[]).filter((workaround) => marked[workaround]);
}
