import { type Json, type JsonObject, textOf } from '#json';
import { fillStrictText, type InsertBudget, originOfUrl } from '#placeholders';
import { UnsendableCall } from '../../calls/failures';
import { percentEncoded as encode, repeated } from './styles';

interface UrlTemplate {
  origin: string;
  path: string;
  /** With its `?`, or empty. */
  query: string;
}

const PATH_AND_QUERY = /^([^?#]*)([^#]*)/;
const DNS_LABEL = /^[a-z0-9-]{1,63}$/i;
const EMPTY_OR_DOTS = /^(\.|%2e){0,2}$/i;

/** Splits before anything is filled in, so that no value can move a boundary. */
export function splitUrl(template: string): UrlTemplate {
  const url = template.trim();
  const { origin } = originOfUrl(url);
  const [, path = '', query = ''] = PATH_AND_QUERY.exec(url.slice(origin.length)) ?? [];
  return { origin, path, query };
}

/** `styled` holds what is already written and encoded, by placeholder. */
export function fillUrl(
  { origin, path, query }: UrlTemplate,
  scope: JsonObject,
  budget?: InsertBudget,
  styled?: Map<string, string>,
): string {
  const segments = path.split('/').map((segment) => fillSegment(segment, scope, budget, styled));
  return (
    fillOrigin(origin, scope, budget) + segments.join('/') + fillStrictText(query, scope, encode, budget)
  );
}

function fillOrigin(origin: string, scope: JsonObject, budget?: InsertBudget): string {
  const { forbidden, subdomains } = originOfUrl(origin);
  const unfit = forbidden ?? subdomains.find((path) => !DNS_LABEL.test(fillStrictText(`{${path}}`, scope)));
  if (unfit) {
    const rule = 'only a variable may, as one label in front of a fixed domain';
    throw new UnsendableCall('invalid_target', `{${unfit}} cannot choose the host of the URL: ${rule}.`);
  }
  return fillStrictText(origin, scope, undefined, budget).trim();
}

/** URL parsers resolve "." and ".." however they are encoded, and an empty segment names the parent. */
function fillSegment(
  segment: string,
  scope: JsonObject,
  budget?: InsertBudget,
  styled?: Map<string, string>,
): string {
  const filled = fillStrictText(segment, scope, (text, path) => styled?.get(path) ?? encode(text), budget);
  if (filled !== segment && EMPTY_OR_DOTS.test(filled)) {
    throw new UnsendableCall(
      'invalid_arguments',
      `${segment} is part of a path, so it cannot be empty, "." or "..".`,
    );
  }
  return filled;
}

export function withQuery(url: string, parameters: [string, Json][], budget?: InsertBudget): string {
  const pairs = parameters.flatMap(([name, value]) =>
    [value].flat().map((item) => `${encode(repeated(name, budget))}=${encode(textOf(item))}`),
  );
  return withPairs(url, pairs);
}

export function withPairs(url: string, pairs: string[]): string {
  if (pairs.length === 0) return url;
  return `${url.replace(/[?&]$/, '')}${/\?./.test(url) ? '&' : '?'}${pairs.join('&')}`;
}
