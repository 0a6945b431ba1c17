import { wholeNameOf, wordsOf } from './words';

/** Of a longer text, half is taken from each end, since a request usually comes before or after what was pasted. */
const MAX_CHARS = 1000;

/** The verbs that name most tools, each with the words that people say for it. */
const VERBS = {
  create: 'add make new open',
  delete: 'remove erase',
  update: 'edit change modify',
  get: 'show fetch retrieve read',
  list: 'show',
  search: 'find',
};
const IMPLIED_VERB_WEIGHT = 0.7;

const VERB_WORDS = Object.entries(VERBS).map(([verb, said]) => ({
  verb: wordsOf(verb)[0]!,
  said: wordsOf(said),
}));

export interface Query {
  text: string;
  /** With the weight of each. */
  words: Map<string, number>;
  /** It has no word that says anything, as in a greeting. */
  isEmpty: boolean;
}

export function readQuery(given: string): Query {
  const half = MAX_CHARS / 2;
  const text = given.length > MAX_CHARS ? `${given.slice(0, half - 1)} ${given.slice(-half)}` : given;
  const own = wordsOf(text);
  const implied = VERB_WORDS.filter(({ said }) => said.some((word) => own.includes(word)));
  const words = new Map(implied.map(({ verb }) => [verb, IMPLIED_VERB_WEIGHT]));
  for (const word of [...own, ...namesIn(text).map(wholeNameOf)]) words.set(word, 1);
  return { text, words, isEmpty: own.length === 0 };
}

/** The text itself, and what looks like a name in it, such as `repos.get` or `listIssues`. */
function namesIn(text: string): string[] {
  const compounds = (text.match(/\w(?:[\w.-]*\w)?/g) ?? []).filter((run) => /.[A-Z_.-]/.test(run));
  return [text.trim(), ...compounds];
}
