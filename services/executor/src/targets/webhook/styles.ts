import type { Placement } from '#contracts';
import { entriesOf, isJsonObject, type Json, memberCount, stringifyJson, textOf } from '#json';
import type { InsertBudget } from '#placeholders';

// OpenAPI's ways of writing a value. Separators are added after encoding, so no value can hold one.

type Style = Pick<Placement, 'style' | 'explode'>;
type Encode = (text: string) => string;

const DELIMITERS: Record<string, string> = { spaceDelimited: ' ', pipeDelimited: '|', tabDelimited: '\t' };

export const verbatim: Encode = (text) => text;
export const percentEncoded: Encode = (text) => encodeURIComponent(text.toWellFormed());

/** A name that is written once for each item multiplies as a placeholder can, so it spends the same budget. */
export function repeated(name: string, budget: InsertBudget | undefined): string {
  budget?.spend(name);
  return name;
}

/** The value itself. Its members are counted before a large one is built. */
export function counted<T extends Json>(value: T, budget: InsertBudget | undefined): T {
  if (Array.isArray(value) || isJsonObject(value)) budget?.spendFields(memberCount(value));
  return value;
}

/** The members of a value as text. An object's are `key=value` if exploded, and else alternate. */
function membersOf(value: Json, explode: boolean, encode: Encode): string[] {
  if (!isJsonObject(value)) return [value].flat().map((item) => encode(textOf(item)));
  const pairs = entriesOf(value).map(([key, item]) => [encode(key), encode(textOf(item))]);
  return explode ? pairs.map((pair) => pair.join('=')) : pairs.flat();
}

/** For a path or a header. */
export function styledText(
  name: string,
  value: Json,
  placement: Style,
  encode: Encode,
  budget?: InsertBudget,
): string {
  const { style = 'simple', explode = false } = placement;
  if (style === 'json') return encode(stringifyJson(value));
  const members = membersOf(counted(value, budget), explode, encode);
  if (style === 'label') return `.${members.join(explode ? '.' : ',')}`;
  if (style !== 'matrix') return members.join(delimiterOf(style, encode));
  if (explode && isJsonObject(value)) return members.map((member) => `;${member}`).join('');
  return (explode ? members : [members.join(',')])
    .map((member) => `;${encode(repeated(name, budget))}=${member}`)
    .join('');
}

/** For a query, a cookie or a form. With no style, an array is a repeated key and an object is JSON text. */
export function styledPairs(
  name: string,
  value: Json,
  placement: Style,
  encode: Encode,
  budget?: InsertBudget,
): [string, string][] {
  const { style, explode = !style || style === 'form' } = placement;
  const pair = (key: string, item: Json): [string, string] => [
    encode(repeated(key, budget)),
    encode(textOf(item)),
  ];
  if (style === 'json') return [pair(name, stringifyJson(value))];
  if (style === 'deepObject') return leavesOf(name, value, budget).map(([key, leaf]) => pair(key, leaf));
  if (value === null) return [];
  if (!explode) {
    const members = membersOf(counted(value, budget), false, encode);
    return members.length > 0 ? [[encode(name), members.join(delimiterOf(style, encode))]] : [];
  }
  if (Array.isArray(value)) return counted(value, budget).map((item) => pair(name, item));
  if (!style || !isJsonObject(value)) return [pair(name, value)];
  return entriesOf(counted(value, budget)).map(([key, item]) => pair(key, item));
}

function delimiterOf(style: string | undefined, encode: Encode): string {
  const delimiter = style && DELIMITERS[style];
  return delimiter ? encode(delimiter) : ',';
}

function leavesOf(name: string, value: Json, budget?: InsertBudget): [string, Json][] {
  counted(value, budget);
  if (Array.isArray(value))
    return value.flatMap((item, index) => leavesOf(`${name}[${index}]`, item, budget));
  if (isJsonObject(value))
    return entriesOf(value).flatMap(([key, item]) => leavesOf(`${name}[${key}]`, item, budget));
  return [[name, value ?? '']];
}
