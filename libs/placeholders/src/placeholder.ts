import { isJsonObject, isLazy, type Json, stringifyJson } from '#json';

const KEY = String.raw`[\p{L}\p{M}\p{N}_$@-]+`;
const INDEX = String.raw`\[\d+\]`;
const SOURCE = String.raw`\{((?:${KEY}|${INDEX})(?:\.${KEY}|${INDEX}){0,128})\}`;

export const PLACEHOLDERS = new RegExp(SOURCE, 'gu');
const SOLE_PLACEHOLDER = new RegExp(`^${SOURCE}$`, 'u');

/** The path, if the text is one placeholder and nothing else. */
export function solePlaceholder(text: string): string | undefined {
  return SOLE_PLACEHOLDER.exec(text)?.[1];
}

/** A lazy value whose text has no placeholder, so that it need not be built to be filled. */
export function isLazyConstant(template: Json): boolean {
  return isLazy(template) && stringifyJson(template).search(PLACEHOLDERS) < 0;
}

/** Each path named in the template's strings, once. Keys are never filled. */
export function placeholdersIn(template: Json): string[] {
  const paths = new Set<string>();
  const visit = (value: Json): void => {
    if (isLazyConstant(value)) return;
    if (typeof value === 'string') {
      if (value.includes('{')) for (const [, path] of value.matchAll(PLACEHOLDERS)) paths.add(path as string);
    } else if (Array.isArray(value)) value.forEach(visit);
    else if (isJsonObject(value)) Object.values(value).forEach(visit);
  };
  visit(template);
  return [...paths];
}

/** Counts repeats too, and stops at the limit. */
export function hasMorePlaceholdersThan(limit: number, template: Json): boolean {
  const found = stringifyJson(template).matchAll(PLACEHOLDERS);
  for (let count = 0; !found.next().done; count++) if (count === limit) return true;
  return false;
}

function namesIn(template: Json, pattern: RegExp): string[] {
  return [...new Set(placeholdersIn(template).flatMap((path) => pattern.exec(path)?.[1] ?? []))];
}

export function secretNamesIn(template: Json): string[] {
  return namesIn(template, /^secrets\.([^.[]+)/);
}

export function connectionNamesIn(template: Json): string[] {
  return namesIn(template, /^connections\.([^.[]+)/);
}

/** The ids in the template's `{nodes.<id>}` placeholders. */
export function nodeIdsIn(template: Json): string[] {
  return placeholdersIn(template).flatMap((path) => /^nodes\.([^.[]+)/.exec(path)?.[1] ?? []);
}

const ROOT = '(?:secrets|connections|vars|input|system|nodes)';
/** Looked for once each whole placeholder has been replaced by NUL. */
const MALFORMED = new RegExp(
  String.raw`\{\s*(secrets|connections)\.[^}]{0,100}|\{${ROOT}[.[][^{}\s\0]{0,100}\0`,
);

/**
 * What is wrong with a text that only looks as if it were filled, and would be sent as written: one placeholder inside
 * another, or a misspelt secret or connection.
 */
export function placeholderFault(text: string): string | undefined {
  const [found, root] = (text.includes('{') && MALFORMED.exec(text.replace(PLACEHOLDERS, '\0'))) || [];
  if (!found) return undefined;
  return found.includes('\0')
    ? 'has a placeholder inside another, which is not filled; name the secret or variable in full'
    : `has a {${root}.NAME} that is not filled; write it with no spaces, and close its brace`;
}
