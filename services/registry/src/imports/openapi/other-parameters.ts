import { CREDENTIAL_HEADER } from '#contracts';
import { type Json, type JsonObject, textOf } from '#json';
import { hasHeader, isSetByToolbus } from '../../tools/targets/headers';
import type { ApiDocument } from './api-document';
import type { ArgumentList } from './argument-list';
import { constantNote, constantOf } from './constants';
import type { Note } from './notes';
import { addParameter } from './parameters';
import type { Credentials } from './security';

type Place = 'query' | 'header' | 'cookie';

/** What every request carries. */
type Fixed = Pick<Credentials, 'query' | 'headers'>;

/** Adds the parameters of the query, the headers and the cookies. Gives those that have only one possible value. */
export function addOtherParameters(
  document: ApiDocument,
  parameters: JsonObject[],
  credentials: Credentials,
  list: ArgumentList,
  note: Note,
): Fixed {
  const fixed: Fixed = { query: new Map(), headers: {} };
  for (const place of ['query', 'header', 'cookie'] as const) {
    for (const parameter of parameters.filter((each) => each.in === place)) {
      const name = String(parameter.name);
      const constant = constantOf(document, parameter);
      const reason = reasonToLeaveOut(name, place, credentials, constant);
      if (reason) {
        note(`"${name}" is left out, as ${reason}.`);
        continue;
      }
      if (constant === undefined) {
        addParameter(document, parameter, place, list);
        continue;
      }
      note(constantNote(name, constant));
      // Among the target's headers it would be stored as a secret, which no export carries.
      const readsAsCredential = place === 'cookie' || (place === 'header' && CREDENTIAL_HEADER.test(name));
      if (readsAsCredential) list.hide(addParameter(document, parameter, place, list), constant);
      else if (place === 'query') fixed.query.set(name, encodeURIComponent(textOf(constant)));
      else fixed.headers = { ...fixed.headers, [name]: textOf(constant) };
    }
  }
  return fixed;
}

function reasonToLeaveOut(
  name: string,
  place: Place,
  { query, cookies, headers, api_key, basic_auth }: Credentials,
  constant: Json | undefined,
): string | undefined {
  const SUPPLIED = "the import's settings supply it";
  if (place !== 'header') return (place === 'query' ? query : cookies).has(name) ? SUPPLIED : undefined;
  if (hasHeader(headers, name)) return SUPPLIED;
  switch (name.toLowerCase()) {
    case 'authorization':
      return (api_key ?? basic_auth) ? SUPPLIED : "it is a credential. Set the import's api_key or headers";
    case 'accept':
      return constant === undefined ? 'OpenAPI takes that header from the responses' : undefined;
    case 'content-type':
      return 'OpenAPI takes that header from the body';
    default:
      return isSetByToolbus(name) ? 'Toolbus sets that header itself' : undefined;
  }
}
