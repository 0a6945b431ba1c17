import { ModelError } from '../model-error';

/**
 * Ways to ask again when a server refuses something that Toolbus added, each with the words of such a refusal.
 * Which servers refuse what changes too often to list, and a refused request is not charged.
 */
const REFUSALS = {
  askCallInPrompt: /tool.choice/i,
  omitStreamOptions: /stream.options|include_usage/i,
  describeExamples: /input.examples/i,
  // A mark turns a text into a list, which is all that some servers complain of.
  omitCacheMarks: /cache.?(control|point)|caching|\b(system|content)\b/i,
  fillReasoning: /(reasoning|thinking).{0,60}(passed back|is missing)|missing .?reasoning/i,
  omitReasoningFiller: /reasoning/i,
  omitFormat: /format|schema|grammar|structured|mime.type/i,
};

export type Workaround = keyof typeof REFUSALS;

/** Which of the workarounds that a request has left is worth trying after this error. */
export function workaroundFor(error: unknown, left: Workaround[]): Workaround | undefined {
  if (!(error instanceof ModelError)) return undefined;
  const isRefusal = error.code === 'model_error';
  // Local servers answer 500 when they cannot turn a schema into a grammar.
  const mayBeFormat = error.code === 'model_unavailable' && /json.schema|grammar/i.test(error.message);
  const named = isRefusal ? left.find((workaround) => REFUSALS[workaround].test(error.message)) : undefined;
  // A refusal of a schema may name nothing but the keyword at fault.
  const blamesFormat = mayBeFormat || (isRefusal && !error.details.isUnusable);
  return named ?? (blamesFormat && left.includes('omitFormat') ? 'omitFormat' : undefined);
}

/** The workarounds that are marked as ones that would change a request. */
export function applicable(marked: Partial<Record<Workaround, unknown>>): Workaround[] {
  return (Object.keys(REFUSALS) as Workaround[]).filter((workaround) => marked[workaround]);
}
