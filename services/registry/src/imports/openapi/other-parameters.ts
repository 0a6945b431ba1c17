import type { JsonObject } from '#json';
import { hasHeader, isSetByToolbus } from '../../tools/targets/headers';
import type { ApiDocument } from './api-document';
import type { ArgumentList } from './argument-list';
import { constantOf } from './constants';
import type { Note } from './notes';
import { addParameter } from './parameters';
import type { Credentials } from './security';

type Place = 'query' | 'header' | 'cookie';

/** Adds the parameters of the query, the headers and the cookies. */
export function addOtherParameters(
  document: ApiDocument,
  parameters: JsonObject[],
  credentials: Credentials,
  list: ArgumentList,
  note: Note,
): void {
  for (const place of ['query', 'header', 'cookie'] as const) {
    for (const parameter of parameters.filter((each) => each.in === place)) {
      const name = String(parameter.name);
      const reason = reasonToLeaveOut(
        name,
        place,
        credentials,
        constantOf(document, parameter) !== undefined,
      );
      if (reason) note(`"${name}" is left out, as ${reason}.`);
      else addParameter(document, parameter, place, list, note);
    }
  }
}

function reasonToLeaveOut(
  name: string,
  place: Place,
  { query, cookies, headers, api_key, basic_auth }: Credentials,
  isConstant: boolean,
): string | undefined {
  const SUPPLIED = "the import's settings supply it";
  if (place !== 'header') return (place === 'query' ? query : cookies).has(name) ? SUPPLIED : undefined;
  if (hasHeader(headers, name)) return SUPPLIED;
  switch (name.toLowerCase()) {
    case 'authorization':
      return (api_key ?? basic_auth) ? SUPPLIED : "it is a credential. Set the import's api_key or headers";
    case 'accept':
      return isConstant ? undefined : 'OpenAPI takes that header from the responses';
    case 'content-type':
      return 'OpenAPI takes that header from the body';
    default:
      return isSetByToolbus(name) ? 'Toolbus sets that header itself' : undefined;
  }
}
