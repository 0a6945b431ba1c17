import { isJsonObject, type Json, mapValues, runInSlices, textOf } from '#json';
import { checkValueAsync, paceSchemaWork } from '#schema';
import { alternativesTo, type HiddenValues, type Random, scalarsIn, scramble } from '#visibility';
import { type StandIns, withText } from '#visibility';
import type { Rule } from './replay-rules';

const RANDOM_TRIES = 4;
const MAX_VARIED_CHARS = 256;
/** In characters of the values that are checked. Past it, the random stand-ins stay. */
const SEARCH_BUDGET = 20_000_000;
const COST_OF_A_CHECK = 500;
/** A shorter value inside a longer text is there by chance. */
const MIN_PART_CHARS = 4;
const LITERAL_KEYWORDS = new Set<string | undefined>(['const', 'enum', 'minimum', 'maximum']);

interface CheckedRule extends Rule {
  verdict: string;
  /** Of the hidden values in it. */
  texts: Set<string>;
  size: number;
}

type Fits = (standIn: string) => Promise<boolean>;

/** Chooses other stand-ins where a random one would break a schema, or turn a condition the other way. */
export async function fitStandIns(
  standIns: StandIns,
  hidden: HiddenValues,
  given: Rule[],
  random: Random,
): Promise<void> {
  const rules: CheckedRule[] = [];
  for (const rule of given) {
    const whole = scalarsIn(rule.value).map(({ value }) => textOf(value));
    const texts = new Set([
      ...whole.filter((text) => hidden.has(text)),
      ...(await runInSlices(standIns.echoedIn(whole))),
    ]);
    if (texts.size === 0) continue;
    rules.push({
      ...rule,
      texts,
      verdict: await verdictOf(rule.schema, rule.value),
      size: textOf(rule.value).length,
    });
  }
  let budget = SEARCH_BUDGET;
  const settled = new Set<string>();
  for (const rule of rules) {
    const withEchoes = await runInSlices(standIns.replace(rule.value));
    const replaced = mapTexts(withEchoes, (text) => (rule.texts.has(text) ? standIns.of(text) : text));
    if ((await verdictOf(rule.schema, replaced)) === rule.verdict) continue;
    for (const text of rule.texts) {
      if (budget < 0) return;
      if (settled.has(text)) continue;
      settled.add(text);
      const concerned = rules.filter(({ texts }) => texts.has(text));
      const fits: Fits = async (standIn) => {
        for (const { schema, value, verdict, size } of concerned) {
          if ((budget -= size + COST_OF_A_CHECK) < 0) return false;
          if ((await verdictOf(schema, withStandIn(value, text, standIn))) !== verdict) return false;
        }
        return true;
      };
      if (await fits(standIns.of(text))) continue;
      const found = await search(text, literalsIn(concerned), fits, random);
      // A search that was cut short has left the end of the value as it was.
      if (found !== undefined && budget >= 0) standIns.choose(text, found);
    }
  }
}

/** Gives the value itself only where a schema names it and allows no other, so that it is no secret. */
async function search(
  text: string,
  literals: string[],
  fits: Fits,
  random: Random,
): Promise<string | undefined> {
  if (text === 'true' || text === 'false') return text;
  const drawn = Array.from({ length: RANDOM_TRIES }, () => scramble(text, random));
  for (const candidate of [...drawn, ...rotated(literals, random)])
    if (candidate !== text && (await fits(candidate))) return candidate;
  if (text.length > MAX_VARIED_CHARS) return undefined;
  const varied = await varyEachCharacter(text, fits, random);
  return varied !== text || literals.includes(text) ? varied : undefined;
}

/** Keeps only the characters that the schemas leave no choice in, such as the prefix in `^CUS-\d+$`. */
async function varyEachCharacter(text: string, fits: Fits, random: Random): Promise<string> {
  let chars = [...text];
  for (const [at, char] of [...text].entries()) {
    for (const other of rotated([...alternativesTo(char)], random)) {
      if (other === char || !(await fits(chars.with(at, other).join('')))) continue;
      chars = chars.with(at, other);
      break;
    }
  }
  return chars.join('');
}

function rotated<T>(items: T[], random: Random): T[] {
  const start = Math.floor(random() * items.length);
  return [...items.slice(start), ...items.slice(0, start)];
}

function literalsIn(rules: Rule[]): string[] {
  const literals = rules
    .flatMap(({ schema }) => scalarsIn(schema))
    .flatMap(({ name, value }) => {
      if (name === 'pattern') return textOf(value).match(/[\w-]{2,}/g) ?? [];
      return LITERAL_KEYWORDS.has(name) ? [textOf(value)] : [];
    });
  return [...new Set(literals)];
}

async function verdictOf(schema: Rule['schema'], value: Json): Promise<string> {
  await paceSchemaWork();
  return (await checkValueAsync(schema, value)).map(({ field }) => `[${field}]`).join();
}

function withStandIn(value: Json, text: string, standIn: string): Json {
  return mapTexts(value, (each) => {
    if (each === text) return standIn;
    return text.length >= MIN_PART_CHARS ? each.replaceAll(text, () => standIn) : each;
  });
}

function mapTexts(value: Json, change: (text: string) => string): Json {
  if (Array.isArray(value)) return value.map((item) => mapTexts(item, change));
  if (isJsonObject(value)) return mapValues(value, (member) => mapTexts(member, change));
  return value === null ? null : withText(value, change(textOf(value)));
}
